import { html } from "../lib/html.js";
import { can } from "../lib/session.js";
import { linkTo, route } from "../lib/view.js";
import { Tabs } from "../widgets/controls.js";
import { Bigrams } from "./bigrams.js";
import { Corpora } from "./corpora.js";
import { Jobs } from "./jobs.js";
import { Keys } from "./keys.js";
import { Vocabularies } from "./vocabularies.js";

const SECTIONS = [
  { name: "vocabularies", title: "Vocabularies", Section: Vocabularies, role: "reader" },
  { name: "corpora", title: "Corpora", Section: Corpora, role: "reader" },
  { name: "jobs", title: "Jobs", Section: Jobs, role: "reader" },
  { name: "bigrams", title: "Bigrams", Section: Bigrams, role: "reader" },
  { name: "keys", title: "Keys", Section: Keys, role: "admin" },
];

export function RegistryPage() {
  const [, name] = route.use().path.split("/");
  const allowed = SECTIONS.filter(({ role }) => can(role));
  const current = allowed.find((section) => section.name === name) ?? allowed[0];
  const tabs = allowed.map((section) => ({
    title: section.title,
    link: linkTo(`registry/${section.name}`),
    current: section === current,
  }));
  return html`<${Tabs} label="Registry" tabs=${tabs} /><${current.Section} />`;
}
