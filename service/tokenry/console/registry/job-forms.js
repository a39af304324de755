import { getAll, given, post } from "../lib/api.js";
import { wholeNumber } from "../lib/format.js";
import { html } from "../lib/html.js";
import { registryChanged, useAll, useStored } from "../lib/requests.js";
import { useView } from "../lib/view.js";
import {
  Check,
  CheckList,
  Choice,
  Field,
  Form,
  NumberField,
  Select,
  TextArea,
} from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { POLL_MS } from "../widgets/job-status.js";
import { Card, Disclosure } from "../widgets/layout.js";

const KINDS = { training: "Train", evaluation: "Evaluate", bigram_model: "Bigrams" };
const FORMS = { training: Training, evaluation: Evaluating, bigram_model: Fitting };
const MODES = [["", "Default"], "byte_bpe", "char_bpe", "char", "word"];
const SPLITS = [["", "Default"], "o200k", "cl100k", "gpt2", "words", "none"];
const NORMAL_FORMS = [["", "Default"], "none", "nfc", "nfkc"];
const NONE = ["", "None"];

export function NewJob() {
  const [view, update] = useView({ kind: "training", corpus: "" });
  const corpora = useAll("corpora");
  const kind = Object.hasOwn(FORMS, view.kind) ? view.kind : "training";
  // A training that was started here adds to this list when it ends.
  const { data: stored = [] } = useStored((signal) => getAll("vocabularies", signal), [kind], {
    repeat: (found) => kind !== "training" && !found?.length && POLL_MS,
  });
  const vocabularies = stored.map((each) => each.vocabulary);

  async function start(route, request) {
    await post(route, given(request));
    update({ after: [] });
    registryChanged();
  }

  return html`
    <${Card} title="Start a job">
      <${Choice} label="Kind" options=${KINDS} value=${kind}
        onValue=${(chosen) => update({ kind: chosen })} />
      <${Answered} answer=${corpora}>${(all) => html`
        <${FORMS[kind]} start=${start} corpora=${all} vocabularies=${vocabularies}
          suggested=${view.corpus} />
      `}<//>
    <//>
  `;
}

const namesOf = (corpora) => corpora.map(({ name }) => name);

function Training({ start, corpora, vocabularies, suggested }) {
  const train = (values, data) =>
    start("vocabularies", {
      ...values,
      corpora: data.getAll("corpora"),
      vocab_size: wholeNumber(values.vocab_size),
      min_pair_count: wholeNumber(values.min_pair_count),
      special_tokens: values.special_tokens.match(/.+/g),
      lowercase: data.has("lowercase") || null,
      split_digits: data.has("split_digits") || null,
      deduplicate: data.has("deduplicate") || null,
      objective: values.parity_corpus && "parity",
    });
  const parallel = namesOf(corpora.filter((corpus) => corpus.parallel));

  return html`
    <${Form} act=${train} submit="Start training">
      <${Field} label="Name" name="name" required hint="A name in use gets its next version." />
      <${CheckList} label="Corpora" name="corpora" options=${namesOf(corpora)}
        checked=${suggested} />
      <div class="fields">
        <${NumberField} label="Size" name="vocab_size" placeholder="32,000" />
        <${Select} label="Mode" name="mode" options=${MODES} />
      </div>
      <${Disclosure} summary="Options">
        <div class="fields">
          <${Select} label="Split" name="split" options=${SPLITS} />
          <${Select} label="Normalize" name="normalize" options=${NORMAL_FORMS} />
        </div>
        <div>
          <${Check} label="Lowercase" name="lowercase" />
          <${Check} label="Split digits" name="split_digits" />
          <${Check} label="Count identical documents once" name="deduplicate" />
        </div>
        <${NumberField} label="Least pair count" name="min_pair_count" placeholder="2" />
        <${TextArea} label="Special tokens, one a line" name="special_tokens" rows="2" />
        <${Select} label="Base to extend or cut down" name="base"
          options=${[NONE, ...vocabularies]} />
        <${Select} label="Even out languages by" name="parity_corpus"
          options=${[NONE, ...parallel]} />
      <//>
    <//>
  `;
}

const needsVocabulary = () => html`<p class="muted">Train or import a vocabulary first.</p>`;

function Evaluating({ start, corpora, vocabularies }) {
  if (!vocabularies.length) return needsVocabulary();
  const evaluate = ({ corpus }, data) =>
    start("evaluations", { corpus, vocabularies: data.getAll("vocabularies") });
  return html`
    <${Form} act=${evaluate} submit="Start evaluating">
      <${CheckList} label="Vocabularies" name="vocabularies" options=${vocabularies} />
      <${Select} label="Corpus" name="corpus" options=${namesOf(corpora)} />
    <//>
  `;
}

function Fitting({ start, corpora, vocabularies }) {
  if (!vocabularies.length) return needsVocabulary();
  return html`
    <${Form} act=${(values) => start("bigram-models", values)} submit="Start fitting">
      <${Field} label="Name" name="name" required />
      <${Select} label="Vocabulary" name="vocabulary" options=${vocabularies} />
      <${Select} label="Corpus" name="corpus" options=${namesOf(corpora)} />
    <//>
  `;
}
