import { identify } from "../lib/api.js";
import { html } from "../lib/html.js";
import { keepKey, session } from "../lib/session.js";
import { Field, Form } from "./controls.js";
import { Problem } from "./feedback.js";

async function signIn({ key }) {
  session.set({ refusal: {} });
  // Anything else cannot be sent in a header.
  if (!/^[ -~]+$/.test(key.trim())) throw new Error("A key is plain ASCII. Copy it again.");
  keepKey(key.trim());
  await identify().catch((error) => session.set({ refusal: { error } }));
}

export const KeyForm = ({ refusal }) => html`
  <section class="card stack lone">
    <h1>This server needs a key</h1>
    <p class="muted">
      Ask an admin for one, or run <code>tokenry keys create</code> on the server.
    </p>
    <${Form} act=${signIn} submit="Sign in">
      <${Field} label="API key" name="key" type="password" required
        hint="It is kept in this tab only, and never in the URL." />
    <//>
    <${Problem} error=${refusal.error} />
  </section>
`;
