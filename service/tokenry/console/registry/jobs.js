import { get, path, post } from "../lib/api.js";
import { authorship } from "../lib/format.js";
import { html } from "../lib/html.js";
import { registryChanged, useStored } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { useView } from "../lib/view.js";
import { ActionButton } from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { isActive, JobStatus, POLL_MS } from "../widgets/job-status.js";
import { Card, Facts } from "../widgets/layout.js";
import { PagedTable } from "../widgets/table.js";
import { Evaluation } from "./evaluation.js";
import { NewJob } from "./job-forms.js";
import { JobLink, ListAndForm, settingsOf, VersionLink } from "./parts.js";

// Others may start jobs too.
const IDLE_POLL_MS = 5000;
const VERBS = { training: "Train", evaluation: "Evaluate on", bigram_model: "Fit" };

const titleOf = (job) => `${VERBS[job.kind]} ${job.name ?? job.request.corpus}`;

const COLUMNS = [
  { title: "Job", cell: (job) => html`<${JobLink} id=${job.id}>${titleOf(job)}<//>` },
  { title: "State", cell: (job) => html`<${JobStatus} job=${job} />` },
  { title: "Submitted", kind: "muted nowrap minor", cell: authorship },
  { title: "Outcome", kind: "actions", cell: (job) => html`<${Outcome} job=${job} />` },
];

export function Jobs() {
  const [{ id }] = useView({ id: "" });
  if (id) return html`<${Job} key=${id} id=${id} />`;

  const repeat = (page) => (page?.items.some(isActive) ? POLL_MS : IDLE_POLL_MS);
  const list = html`
    <${Card} title="Jobs">
      <${PagedTable} label="Jobs" route="jobs" columns=${COLUMNS} keyOf=${(job) => job.id}
        asking=${{ repeat }} empty="No job has run yet." />
    <//>
  `;
  return html`<${ListAndForm} list=${list} form=${html`<${NewJob} />`} />`;
}

/** What the job made, or the way to stop it. */
function Outcome({ job }) {
  if (job.kind === "training" && job.result) {
    return html`<${VersionLink} reference=${job.result.vocabulary} />`;
  }
  const cancel = () => post(path`jobs/${job.id}/cancel`).finally(registryChanged);
  return isActive(job) && can("writer") && html`<${ActionButton} act=${cancel}>Cancel<//>`;
}

function Job({ id }) {
  const answer = useStored((signal) => get(path`jobs/${id}`, {}, signal), [id], {
    repeat: (job) => (job ? isActive(job) && POLL_MS : IDLE_POLL_MS),
  });
  const seconds = (job) => (new Date(job.finished_at) - new Date(job.started_at)) / 1000;

  return html`
    <${Answered} answer=${answer}>${(job) => html`
      <${Card} title=${titleOf(job)} aside=${html`<${Outcome} job=${job} />`}>
        <${JobStatus} job=${job} />
        <${Facts} items=${[
          ["Submitted", authorship(job)],
          job.started_at && job.finished_at && ["Took", `${seconds(job).toFixed(1)} s`],
          ["Attempts", job.attempts],
          ...settingsOf(job.request),
        ]} />
      <//>
      ${job.kind === "evaluation" && job.result && html`<${Evaluation} ...${job.result} />`}
    `}<//>
  `;
}
