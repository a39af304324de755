import { hasFolder } from "../forms/files.js";
import { useWindowEvent } from "../lib/events.js";
import { html } from "../lib/html.js";
import { useAll } from "../lib/requests.js";
import { go, linkBackTo, useView } from "../lib/view.js";
import { Tabs } from "../widgets/controls.js";
import { Answered } from "../widgets/feedback.js";
import { WithVocabularies } from "../widgets/vocabularies.js";
import { ByModel } from "./models.js";
import { takeLog, UsageLog } from "./usage-log.js";
import { ByVocabulary } from "./vocabularies.js";

const TABS = { models: "Models", vocabularies: "Vocabularies", log: "Usage log" };

// `log` is apart from `show`, so that a link can leave the log for the tab that was open before it.
const linkToTab = (name) =>
  linkBackTo("cost", name === "log" ? { log: "true" } : { show: name, log: undefined });

function takeDroppedLog({ dataTransfer }) {
  if (!dataTransfer.files.length || hasFolder(dataTransfer)) return;
  takeLog([...dataTransfer.files]);
  go(linkToTab("log"));
}

export function CostPage() {
  const [view] = useView({ show: "", log: "", vocabulary: "", corpus: "" });
  const implied = view.vocabulary || view.corpus ? "vocabularies" : "models";
  const current = view.log ? "log" : Object.hasOwn(TABS, view.show) ? view.show : implied;
  const tabs = Object.entries(TABS).map(([name, title]) => ({
    title,
    link: linkToTab(name),
    current: name === current,
  }));
  const estimate = (all) => {
    const corpora = all.filter(({ parallel }) => parallel);
    if (current === "models") return html`<${ByModel} corpora=${corpora} />`;
    return html`
      <${WithVocabularies}>
        ${(stored) => html`<${ByVocabulary} stored=${stored} corpora=${corpora} />`}
      <//>
    `;
  };
  const corpora = useAll("corpora");
  useWindowEvent("drop", takeDroppedLog);

  return html`
    <div class="stack">
      <${Tabs} label="Cost" tabs=${tabs} />
      ${current === "log"
        ? html`<${UsageLog} />`
        : html`<${Answered} answer=${corpora} keep>${estimate}<//>`}
    </div>
  `;
}
