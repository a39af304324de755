import { html } from "../lib/html.js";
import { can } from "../lib/session.js";
import { linkBackTo, route } from "../lib/view.js";
import { Tabs } from "../widgets/controls.js";
import { Audit } from "./audit.js";
import { Bigrams } from "./bigrams.js";
import { Corpora } from "./corpora.js";
import { Datasets } from "./datasets.js";
import { Jobs } from "./jobs/list.js";
import { Keys } from "./keys.js";
import { Models } from "./models/list.js";
import { Vocabularies } from "./vocabularies/list.js";

const SECTIONS = [
  { name: "vocabularies", title: "Vocabularies", Section: Vocabularies, role: "reader" },
  { name: "corpora", title: "Corpora", Section: Corpora, role: "reader" },
  { name: "datasets", title: "Datasets", Section: Datasets, role: "reader" },
  { name: "jobs", title: "Jobs", Section: Jobs, role: "reader" },
  { name: "bigrams", title: "Bigrams", Section: Bigrams, role: "reader" },
  { name: "models", title: "Models", Section: Models, role: "reader" },
  { name: "keys", title: "Keys", Section: Keys, role: "admin" },
  { name: "audit", title: "Audit", Section: Audit, role: "admin" },
];

// A tab leads to the first page of its list, and not to the item that was open.
const TO_THE_LIST = { ref: undefined, name: undefined, id: undefined, after: undefined };

export function RegistryPage() {
  const [, name] = route.use().path.split("/");
  const allowed = SECTIONS.filter(({ role }) => can(role));
  const current = allowed.find((section) => section.name === name) ?? allowed[0];
  const tabs = allowed.map((section) => ({
    title: section.title,
    link: linkBackTo(`registry/${section.name}`, TO_THE_LIST),
    current: section === current,
  }));
  return html`<${Tabs} label="Registry" tabs=${tabs} /><${current.Section} />`;
}
