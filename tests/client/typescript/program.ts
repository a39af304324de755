// Typical calls, which must compile with no cast. What it prints is compared with the server's own.
import createClient from "openapi-fetch";
import type { paths } from "./tokenry.js";

const api = createClient<paths>({ baseUrl: "http://127.0.0.1:8000" });
const vocabulary = "VOCABULARY";
const messages = [{ role: "user", content: "low" }];

const text = "😀 lower";
const encoded = await api.POST("/encode", { body: { vocabulary, text, details: true } });
const decoded = await api.POST("/decode", { body: { vocabulary, ids: encoded.data?.ids } });
const chat = await api.POST("/token-count", { body: { vocabulary, messages } });
const request = await api.POST("/requests/count", {
  body: { format: "openai_chat", vocabulary, request: { model: "gpt-4o", messages } },
});
const version = await api.GET("/vocabularies/{ref}", {
  params: { path: { ref: vocabulary } },
});
const refused = await api.POST("/decode", { body: { vocabulary, ids: [999999] } });

// @ts-expect-error: the types are not `any`.
const misspelled = () => api.POST("/truncate", { body: { vocabulary, text, max_tokens: "5" } });

console.log(
  JSON.stringify({
    decoded: decoded.data?.text,
    chat: chat.data?.count,
    request: request.data?.count,
    bos: version.data?.special_tokens["<s>"],
    refused: refused.error?.code,
  }),
);
