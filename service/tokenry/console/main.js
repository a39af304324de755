import { CostPage } from "./cost/page.js";
import { forgetDrafts } from "./forms/form.js";
import { identify } from "./lib/api.js";
import { html, render, useEffect, useErrorBoundary } from "./lib/html.js";
import { loadOpenApi } from "./lib/openapi.js";
import { useAction } from "./lib/requests.js";
import { forgetKey, session } from "./lib/session.js";
import { chooseTheme, theme } from "./lib/theme.js";
import { fitsInLink, lastPathOf, linkBackTo, route } from "./lib/view.js";
import { MergesPage } from "./merges/page.js";
import { RegistryPage } from "./registry/page.js";
import { TokenizePage } from "./tokenize/page.js";
import { ConfirmDialog } from "./widgets/confirm.js";
import { Button, Tabs } from "./widgets/controls.js";
import { Note, Problem } from "./widgets/feedback.js";
import { KeyForm } from "./widgets/key-form.js";

const PAGES = [
  { name: "tokenize", title: "Tokenize", lead: "See a text as a model does.", Page: TokenizePage },
  { name: "merges", title: "Merges", lead: "Watch a vocabulary being learned.", Page: MergesPage },
  { name: "cost", title: "Cost", lead: "Price each language, or a log.", Page: CostPage },
  { name: "registry", title: "Registry", lead: "What this server holds.", Page: RegistryPage },
];

function Console() {
  const current = route.use();
  const { caller, refusal } = session.use();
  const page = PAGES.find(({ name }) => name === current.path.split("/")[0]) ?? PAGES[0];
  const start = useAction(() => loadOpenApi().then(identify));
  useEffect(() => void start.run(), []);
  useEffect(() => void (document.title = `${page.title} · tokenry`), [page]);

  const tabs = PAGES.map(({ name, title }) => ({
    title,
    link: linkBackTo(lastPathOf(name)),
    current: name === page.name,
  }));

  return html`
    <header class="masthead">
      <span class="brand"><img src="console/icon.svg" alt="" />tokenry</span>
      <${Tabs} label="Pages" tabs=${tabs} />
      <div class="row">
        ${caller?.name && html`<${SignedIn} caller=${caller} />`}
        <a class="button quiet" href="docs">API</a>
        <${ThemeButton} />
      </div>
    </header>
    <main class="stack">
      ${refusal
        ? html`<${KeyForm} refusal=${refusal} />`
        : html`
            <div class="title"><h1>${page.title}</h1><p class="muted">${page.lead}</p></div>
            ${!fitsInLink(current) && html`
              <${Note} kind="warning">
                This view is too large for a link. The address opens the page without it.
              <//>
            `}
            ${caller
              ? html`<${Guarded} key=${current.path} Page=${page.Page} />`
              : html`<${Problem} error=${start.error} retry=${start.run} />`}
          `}
    </main>
    ${caller && html`<${ConfirmDialog} />`}
  `;
}

/** A bug in one page leaves the others, and what was typed in them, within reach. */
function Guarded({ Page }) {
  const [error, retry] = useErrorBoundary((thrown) => reportError(thrown));
  return error ? html`<${Problem} error=${error} retry=${retry} />` : html`<${Page} />`;
}

function signOut() {
  forgetDrafts();
  forgetKey();
}

const SignedIn = ({ caller }) => html`
  <span class="caller muted">${caller.name} · ${caller.role}</span>
  <${Button} kind="quiet" onClick=${signOut}>Sign out<//>
`;

function ThemeButton() {
  const other = theme.use() === "dark" ? "light" : "dark";
  const label = `Use the ${other} theme`;
  return html`
    <${Button} kind="quiet" aria-label=${label} title=${label} onClick=${() => chooseTheme(other)}>
      <span class="theme-icon" />
    <//>
  `;
}

render(html`<${Console} />`, document.getElementById("console"));
