/** Filters that divide the pending tasks as a queue's figures do. */

export const READY = { status: "pending", waiting_for: "worker,batch,resume" };
export const NOT_READY = {
  status: "pending",
  waiting_for: "time,limit,dependencies,signal,children",
};
export const DUE_LATER = { status: "pending", waiting_for: "time" };
