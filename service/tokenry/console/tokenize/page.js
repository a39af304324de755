import { html } from "../lib/html.js";
import { linkBackTo, useView } from "../lib/view.js";
import { Tabs } from "../widgets/controls.js";
import { WithVocabularies } from "../widgets/vocabularies.js";
import { Chat } from "./chat.js";
import { Chunks } from "./chunks.js";
import { ProviderRequest } from "./request.js";
import { Tokens } from "./tokens.js";

const TABS = { tokens: "Tokens", chat: "Chat", chunks: "Chunks", request: "Request" };
const WITH_VOCABULARY = { tokens: Tokens, chat: Chat, chunks: Chunks };

export function TokenizePage() {
  const [{ show }] = useView({ show: "tokens" });
  const current = Object.hasOwn(TABS, show) ? show : "tokens";
  const tabs = Object.entries(TABS).map(([name, title]) => ({
    title,
    link: linkBackTo("tokenize", { show: name === "tokens" ? undefined : name }),
    current: name === current,
  }));
  const Tab = WITH_VOCABULARY[current];

  return html`
    <${Tabs} label="Tokenize" tabs=${tabs} />
    ${current === "request"
      ? html`<${ProviderRequest} />`
      : html`<${WithVocabularies}>${(stored) => html`<${Tab} stored=${stored} />`}<//>`}
  `;
}
