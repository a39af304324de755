import { CostPage } from "./cost/page.js";
import { identify } from "./lib/api.js";
import { html, render, useEffect, useRef } from "./lib/html.js";
import { useAction } from "./lib/requests.js";
import { forgetKey, session } from "./lib/session.js";
import { chooseTheme, theme } from "./lib/theme.js";
import { linkTo, route, spell } from "./lib/view.js";
import { MergesPage } from "./merges/page.js";
import { RegistryPage } from "./registry/page.js";
import { TokenizePage } from "./tokenize/page.js";
import { ConfirmDialog } from "./widgets/confirm.js";
import { Button, Tabs } from "./widgets/controls.js";
import { Problem } from "./widgets/feedback.js";
import { KeyForm } from "./widgets/key-form.js";

const PAGES = [
  { name: "tokenize", title: "Tokenize", lead: "See a text as a model does.", Page: TokenizePage },
  { name: "merges", title: "Merges", lead: "Watch a vocabulary being learned.", Page: MergesPage },
  { name: "cost", title: "Cost", lead: "Price one request in each language.", Page: CostPage },
  { name: "registry", title: "Registry", lead: "What this server holds.", Page: RegistryPage },
];

function Console() {
  const current = route.use();
  const { caller, refusal } = session.use();
  const page = PAGES.find(({ name }) => name === current.path.split("/")[0]) ?? PAGES[0];
  const start = useAction(identify);
  useEffect(() => void start.run(), []);
  useEffect(() => void (document.title = `${page.title} · tokenry`), [page]);

  // Each page is found again as it was left.
  const lastViews = useRef({}).current;
  lastViews[page.name] = current;
  const tabs = PAGES.map(({ name, title }) => ({
    title,
    link: name !== page.name && lastViews[name] ? spell(lastViews[name]) : linkTo(name),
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
            ${caller ? html`<${page.Page} />` : html`<${Problem} error=${start.error} />`}
          `}
    </main>
    <${ConfirmDialog} />
  `;
}

const SignedIn = ({ caller }) => html`
  <span class="caller muted">${caller.name} · ${caller.role}</span>
  <${Button} kind="quiet" onClick=${() => forgetKey()}>Sign out<//>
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
