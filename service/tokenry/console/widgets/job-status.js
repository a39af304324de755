import { get, path } from "../lib/api.js";
import { percent } from "../lib/format.js";
import { html, useEffect } from "../lib/html.js";
import { registryChanged, useAnswer } from "../lib/requests.js";
import { Problem } from "./feedback.js";
import { Badge } from "./layout.js";

export const POLL_MS = 700;
const SIGNS = { queued: "○", running: "◐", succeeded: "✓", failed: "✕", cancelled: "–" };

export const isActive = (job) => job.state === "queued" || job.state === "running";

export function JobStatus({ job: { state, progress, error } }) {
  const { phase, done, total } = progress;
  const share = total ? percent(Math.floor((100 * done) / total) / 100) : "";
  return html`
    <div class="row">
      <${Badge} kind=${state}><span aria-hidden="true">${SIGNS[state]}</span>${state}<//>
      ${state === "running" && html`
        <progress aria-label=${phase ?? "Progress"}
          ...${total ? { value: done, max: total } : {}} />
        <small class="muted">${phase} ${share}</small>
      `}
    </div>
    <${Problem} error=${error && { message: error.detail }} />
  `;
}

/** Follows a job to its end, and then shows `children(result)` if it succeeded. */
export function WatchedJob({ id, children }) {
  const { data: job, error } = useAnswer((signal) => get(path`jobs/${id}`, {}, signal), [id], {
    repeat: (latest) => (!latest || isActive(latest)) && POLL_MS,
  });
  const succeeded = job?.state === "succeeded";
  useEffect(() => void (succeeded && registryChanged()), [succeeded]);

  if (!job) return html`<${Problem} error=${error} />`;
  return succeeded && children ? children(job.result) : html`<${JobStatus} job=${job} />`;
}
