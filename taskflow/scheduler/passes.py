"""The passes without which tasks would get stuck or pile up. Workers run them too."""

from taskflow.core.settings import Settings
from taskflow.scheduler import promote, recover
from taskflow.scheduler.loop import Pass
from taskflow.scheduler.prune import Pruner


def essential_passes(settings: Settings, promote_every: float = 0.5) -> list[Pass]:
    return [
        Pass("queue due tasks", promote.run_once, promote_every),
        Pass("recover lost tasks", recover.run_once, min(1, settings.lease_seconds / 4)),
        Pass("prune finished tasks", Pruner(settings).run_once, 2),
    ]
