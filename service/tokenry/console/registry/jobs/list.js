import { get, path, post } from "../../lib/api.js";
import { authorship, count } from "../../lib/format.js";
import { html, useEffect } from "../../lib/html.js";
import { registryChanged, useStored } from "../../lib/requests.js";
import { can } from "../../lib/session.js";
import { useView } from "../../lib/view.js";
import { tokenizeLink } from "../../tokenize/link.js";
import { ActionButton } from "../../widgets/controls.js";
import { Answered, Note } from "../../widgets/feedback.js";
import { IDLE_POLL_MS, isActive, JobStatus, POLL_MS } from "../../widgets/job-status.js";
import { Card, Facts, Figures } from "../../widgets/layout.js";
import { stopReason } from "../../widgets/stop-reason.js";
import { PagedTable } from "../../widgets/table.js";
import {
  CorpusLink,
  DatasetLink,
  JobLink,
  ListAndForm,
  settingsOf,
  VersionLink,
} from "../parts.js";
import { Evaluation } from "./evaluation.js";
import { NewJob } from "./new-job.js";

const predictionLink = ({ name, vocabulary }) =>
  html`<a href=${tokenizeLink({ vocabulary, model: name })}>Predict with it</a>`;

/** For each kind of job: its verb, a `link` to what it made, and its `Result` in full. */
const KINDS = {
  training: {
    verb: "Train",
    link: ({ vocabulary }) => html`<${VersionLink} reference=${vocabulary} />`,
    Result: Trained,
  },
  evaluation: { verb: "Evaluate on", Result: Evaluation },
  bigram_model: { verb: "Fit", link: predictionLink, Result: BigramModel },
  corpus_link: { verb: "Link", link: ({ corpus }) => html`<${CorpusLink} name=${corpus} />` },
  dataset: { verb: "Encode", link: ({ dataset }) => html`<${DatasetLink} name=${dataset} />` },
  dataset_removal: { verb: "Remove the files of", unnamed: "a dataset" },
};

function titleOf({ kind, name, request }) {
  const subject = name ?? request.name ?? request.corpus ?? request.corpora?.join(", ");
  return `${KINDS[kind]?.verb ?? kind} ${subject ?? KINDS[kind]?.unnamed ?? ""}`;
}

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

/** A link to what the job made, or a button that stops it. */
function Outcome({ job }) {
  // When a job ends, the lists beside it may have a new entry.
  useEffect(() => (isActive(job) ? registryChanged : undefined), [isActive(job)]);
  if (job.result) return KINDS[job.kind]?.link?.(job.result);
  const cancel = () => post(path`jobs/${job.id}/cancel`).finally(registryChanged);
  return isActive(job) && can("writer") && html`<${ActionButton} act=${cancel}>Cancel<//>`;
}

function Job({ id }) {
  const answer = useStored((signal) => get(path`jobs/${id}`, {}, signal), [id], {
    repeat: (job) => job && isActive(job) && POLL_MS,
  });
  const seconds = (job) => (new Date(job.finished_at) - new Date(job.started_at)) / 1000;

  return html`
    <${Answered} answer=${answer} keep>${(job) => html`
      <${Card} title=${titleOf(job)} aside=${html`<${Outcome} job=${job} />`}>
        <${JobStatus} job=${job} />
        <${Facts} items=${[
          ["Submitted", authorship(job)],
          job.started_at && job.finished_at && ["Took", `${seconds(job).toFixed(1)} s`],
          ["Attempts", job.attempts],
          ...settingsOf(job.request),
        ]} />
      <//>
      ${job.state === "succeeded" && html`<${Result} ...${job} />`}
    `}<//>
  `;
}

function Result({ kind, request, result }) {
  const Shown = KINDS[kind]?.Result;
  if (!Shown) return null;
  if (result) return html`<${Shown} request=${request} ...${result} />`;
  return html`<${Note}>The result quotes its corpus, so reading it takes a writer's key.<//>`;
}

/** A training may stop short of its target size, so this shows the size that it reached. */
function Trained({ vocabulary }) {
  const route = path`vocabularies/${vocabulary}`;
  const answer = useStored((signal) => get(route, {}, signal), [route]);
  return html`
    <${Card} title="Result">
      <${Answered} answer=${answer}>${({ size, stop_reason }) => html`
        <${Figures} items=${[["Ids", count(size)]]} />
        ${stop_reason && html`<p>It stopped because ${stopReason(stop_reason)}.</p>`}
      `}<//>
    <//>
  `;
}

function BigramModel({ vocabulary, observations, pairs, targets }) {
  return html`
    <${Card} title="Result">
      <${Figures} items=${[
        ["Pairs counted", count(observations)],
        ["Distinct pairs", count(pairs)],
        ["Possible next tokens", count(targets)],
      ]} />
      <${Facts} items=${[["Vocabulary", html`<${VersionLink} reference=${vocabulary} />`]]} />
    <//>
  `;
}
