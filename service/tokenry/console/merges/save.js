import { post } from "../lib/api.js";
import { plural } from "../lib/format.js";
import { html, useState } from "../lib/html.js";
import { linkTo } from "../lib/view.js";
import { Field, Form } from "../widgets/controls.js";
import { Note } from "../widgets/feedback.js";
import { WatchedJob } from "../widgets/job-status.js";
import { Card } from "../widgets/layout.js";

export function Save({ training: { text, mode }, last, size }) {
  const [job, setJob] = useState();
  const save = async ({ name }) =>
    setJob(await post("vocabularies", { name, documents: [text], mode, vocab_size: size }));

  return html`
    <${Card} title="Keep it">
      <p class="muted">Train all ${plural(last, "merge")} into the registry, and store the text.</p>
      <${Form} act=${save} submit="Save" layout="inline-form">
        <${Field} label="Name" name="name" required placeholder="my-vocabulary" />
      <//>
      ${job && html`
        <${WatchedJob} key=${job.id} id=${job.id}>${({ vocabulary }) => html`
          <${Note} kind="done">
            <p>Saved as ${vocabulary}.</p>
            <a href=${linkTo("tokenize", { vocabulary })}>Tokenize with it</a>
          <//>
        `}<//>
      `}
    <//>
  `;
}
