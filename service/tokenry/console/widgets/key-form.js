import { Field } from "../forms/fields.js";
import { forgetOutcomes, Form, useDraft } from "../forms/form.js";
import { faultAt, reader } from "../forms/reading.js";
import { identify } from "../lib/api.js";
import { html } from "../lib/html.js";
import { keepKey, session } from "../lib/session.js";
import { Problem } from "./feedback.js";

async function signIn(values) {
  session.set({ refusal: {} });
  const key = reader(values).text("key", { required: true });
  // Anything else cannot be sent in a header.
  if (!/^[ -~]+$/.test(key)) throw faultAt("key", "A key is plain ASCII. Copy it again.");
  forgetOutcomes();
  keepKey(key);
  await identify().catch((error) => session.set({ refusal: { error } }));
  return session.get().caller;
}

export const KeyForm = ({ refusal }) => html`
  <section class="card stack lone">
    <h1>This server needs a key</h1>
    <p class="muted">
      Ask an admin for one, or run <code>tokenry keys create</code> on the server.
    </p>
    <${Form} draft=${useDraft("sign in")} act=${signIn} submit="Sign in" resets>
      <${Field} label="API key" name="key" type="password"
        hint="It is kept in this tab only, and never in the URL." />
    <//>
    <${Problem} error=${refusal.error} reveal />
  </section>
`;
