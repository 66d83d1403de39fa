#!lua flags=allow-oom
-- Stores the next chunk of a committed stage.
-- Answers {whether to call again, the tasks that were repeats}.

if Intake.unpack(args.stage) then return { 1, {} } end
return { 0, call('HVALS', P .. args.stage .. ':repeats') }
