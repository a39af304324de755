info:
  description: A tokenizer service with a persistent vocabulary registry. `x-role` is the least role that
    an operation needs; a server on loopback that has never had a key needs none.
  title: tokenry
  version: 0.1.0
security:
- key: []
paths:
  /explain:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Explanation'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                normalized: lo
                pieces:
                - text: lo
                  start: 0
                  end: 2
                  symbols:
                  - id: 108
                    text: l
                    hex: 6c
                  - id: 111
                    text: o
                    hex: 6f
                  ids:
                  - 256
                steps:
                - piece: 0
                  rank: 1
                  position: 0
                  left:
                    id: 108
                    text: l
                    hex: 6c
                  right:
                    id: 111
                    text: o
                    hex: 6f
                  token:
                    id: 256
                    text: lo
                    hex: 6c6f
                skipped_steps: []
                tokens:
                - id: 256
                  text: lo
                  hex: 6c6f
                  start: 0
                  end: 2
                warnings: []
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExplainRequest'
            example:
              vocabulary: demo
              text: lo
      summary: Explain a text's tokens
      description: 'Applying `steps` in order to the pieces'' `symbols` gives the ids of `/encode`. The
        codes of

        `warnings` are `trailing_space`, `partial_word`, `special_token_text` and `unknown_tokens`.'
      tags:
      - analysis
      operationId: explain_text
      x-role: reader
  /preview:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrainingPreview'
              example:
                merges:
                - rank: 1
                  left:
                    id: 108
                    text: l
                    hex: 6c
                  right:
                    id: 111
                    text: o
                    hex: 6f
                  token:
                    id: 256
                    text: lo
                    hex: 6c6f
                  pair_count: 1
                  replacements: 1
                  corpus_tokens: 1
                  vocab_size: 257
                  bytes_per_token: 2.0
                  language: null
                  superword: false
                stop_reason: min_pair_count
                size: 257
                base: null
                initial:
                  corpus_tokens: 2
                  vocab_size: 256
                  bytes_per_token: 1.0
                documents:
                - pieces:
                  - text: lo
                    start: 0
                    end: 2
                    symbols:
                    - id: 108
                      text: l
                      hex: 6c
                    - id: 111
                      text: o
                      hex: 6f
                    ids:
                    - 256
                probe:
                  pieces:
                  - text: lo
                    start: 0
                    end: 2
                    symbols:
                    - id: 108
                      text: l
                      hex: 6c
                    - id: 111
                      text: o
                      hex: 6f
                    ids:
                    - 256
                tokens:
                - id: 256
                  text: lo
                  hex: 6c6f
                  start: 0
                  end: 2
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PreviewRequest'
            example:
              documents:
              - lo
              min_pair_count: 1
              probe: lo
      summary: Train on a small text, and store nothing
      description: 'To replay the training, start from each piece''s `symbols`. For each of `merges`,
        replace `left`

        and `right` by `token`, from left to right within a piece.'
      tags:
      - analysis
      operationId: preview_training
      x-role: reader
  /bigram-models:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '202':
          description: Accepted
          headers:
            Location:
              description: Where to poll the job
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                kind: bigram_model
                name: demo
                request:
                  name: demo
                  vocabulary: demo
                  corpus: demo
                state: queued
                progress:
                  phase: queued
                  done: 0
                  total: 0
                attempts: 0
                result: null
                error: null
                started_at: null
                finished_at: null
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BigramModelRequest'
            example:
              name: demo
              vocabulary: demo
              corpus: demo
      summary: Fit a bigram model
      description: It is a 409 if a model of another vocabulary or corpus has the name.
      tags:
      - bigrams
      parameters:
      - in: header
        name: Idempotency-Key
        description: With the same key, the same body gives the same job, and another body a 422.
        schema:
          type: string
          maxLength: 255
      operationId: fit_bigram_model
      x-role: writer
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: vocabulary
        description: Only the models fitted with this version.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BigramModelPage'
              example:
                items:
                - name: demo
                  vocabulary: demo@1
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  corpus: demo
                  corpus_digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  targets: 5
                  pairs: 5
                  observations: 9
                  job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List bigram models
      tags:
      - bigrams
      operationId: list_bigram_models
      x-role: reader
  /bigram-models/{name}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BigramModel'
              example:
                name: demo
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                corpus: demo
                corpus_digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                targets: 5
                pairs: 5
                observations: 9
                job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Show a bigram model
      tags:
      - bigrams
      operationId: get_bigram_model
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Delete a bigram model
      tags:
      - bigrams
      operationId: delete_bigram_model
      x-role: admin
  /bigram-models/{name}/predict:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Forecast'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                context:
                  id: 1
                  text: A
                  hex: '41'
                observations: 3
                targets: 5
                predictions:
                - id: 2
                  text: B
                  hex: '42'
                  count: 2
                  probability: 0.375
                - id: 3
                  text: C
                  hex: '43'
                  count: 1
                  probability: 0.25
                remaining_probability: 0.375
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
            example:
              prefix: A
              top: 2
      summary: Predict the next token
      description: 'The likeliest come first. Ties go by id, with the end marker last. A corpus can be
        rebuilt

        from these counts, so they need the role that reads corpora.'
      tags:
      - bigrams
      operationId: predict_next_token
      x-role: writer
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /audit:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: action
        description: Keep only this kind of change.
        schema:
          type: string
          enum:
          - corpus.create
          - corpus.delete
          - vocabulary.create
          - vocabulary.delete
          - alias.move
          - alias.delete
          - dataset.create
          - dataset.delete
          - bigram_model.create
          - bigram_model.delete
          - job.create
          - job.cancel
          - model.put
          - model.delete
          - key.create
          - key.update
          - key.revoke
        required: false
      - in: query
        name: object
        description: Keep only this object's. A final `*` covers many.
        schema:
          type: string
        required: false
      - in: query
        name: created_by
        description: Keep only the changes made by this key.
        schema:
          type: string
        required: false
      - in: query
        name: since
        description: From this time on. In UTC, unless it has an offset.
        schema:
          type: string
          format: date-time
        required: false
      - in: query
        name: until
        description: Before this time.
        schema:
          type: string
          format: date-time
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditEntryPage'
              example:
                items:
                - created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                  action: vocabulary.delete
                  object: demo@1
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List every change, newest first
      description: A scoped key sees the changes to what is its own.
      tags:
      - audit
      operationId: list_changes
      x-role: admin
  /compat/llamacpp/{ref}/tokenize:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LlamaTokens'
              example:
                tokens:
                - id: 257
                  piece: low
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LlamaTokenizeRequest'
            example:
              content: low
              with_pieces: true
      summary: Encode text, as llama.cpp does
      tags:
      - llamacpp
      operationId: llamacpp_tokenize
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /compat/llamacpp/{ref}/detokenize:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LlamaContent'
              example:
                content: lower
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LlamaDetokenizeRequest'
            example:
              tokens:
              - 257
              - 101
              - 114
      summary: Join the pieces of ids, as llama.cpp does
      tags:
      - llamacpp
      operationId: llamacpp_detokenize
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /compat/openai/v1/responses/input_tokens:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InputTokens'
              example:
                object: response.input_tokens
                input_tokens: 8
                basis: exact
                low: 8
                high: 8
                uncounted: []
                warnings: []
        default:
          $ref: '#/components/responses/Problem'
      summary: Count a request, for `openai.responses.input_tokens.count`
      tags:
      - providers
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                vocabulary:
                  type:
                  - string
                  - 'null'
                  description: Clients send it in `extra_body`.
            example:
              model: gpt-5
              input: Hello there
      operationId: openai_input_tokens
      x-role: reader
  /compat/anthropic/v1/messages/count_tokens:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InputTokens'
              example:
                input_tokens: 8
                basis: estimated
                low: 7
                high: 9
                uncounted: []
                warnings: []
        default:
          $ref: '#/components/responses/Problem'
      summary: Count a request, for `anthropic.messages.count_tokens`
      description: The key may come in `x-api-key`.
      tags:
      - providers
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                vocabulary:
                  type:
                  - string
                  - 'null'
                  description: Clients send it in `extra_body`.
            example:
              model: claude-sonnet-4-5
              messages:
              - role: user
                content: Hello
      operationId: anthropic_count_tokens
      x-role: reader
  /compat/gemini/v1beta/models/{model}:countTokens:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TotalTokens'
              example:
                totalTokens: 8
                basis: estimated
                low: 7
                high: 9
                uncounted: []
                warnings: []
        default:
          $ref: '#/components/responses/Problem'
      summary: Count a request, for `genai.models.count_tokens`
      description: The key may come in `x-goog-api-key`.
      tags:
      - providers
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                vocabulary:
                  type:
                  - string
                  - 'null'
                  description: Clients send it in `extra_body`.
            example:
              contents:
              - parts:
                - text: Why is the sky so blue?
      operationId: gemini_count_tokens
      x-role: reader
    parameters:
    - in: path
      name: model
      required: true
      schema:
        type: string
  /compat/gemini/v1/models/{model}:countTokens:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TotalTokens'
              example:
                totalTokens: 8
                basis: estimated
                low: 7
                high: 9
                uncounted: []
                warnings: []
        default:
          $ref: '#/components/responses/Problem'
      summary: The same under `v1`, which later releases of `google-genai` ask for
      tags:
      - providers
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                vocabulary:
                  type:
                  - string
                  - 'null'
                  description: Clients send it in `extra_body`.
            example:
              contents:
              - parts:
                - text: Why is the sky so blue?
      operationId: gemini_v1_count_tokens
      x-role: reader
    parameters:
    - in: path
      name: model
      required: true
      schema:
        type: string
  /compat/tei/{ref}/tokenize:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  type: array
                  items:
                    $ref: '#/components/schemas/TeiToken'
              example:
              - - id: 257
                  text: low
                  special: false
                  start: 0
                  stop: 3
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TeiTokenizeRequest'
            example:
              inputs: low
      summary: Encode texts, as Text Embeddings Inference does
      tags:
      - tei
      operationId: tei_tokenize
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /compat/tei/{ref}/decode:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  type: string
              example:
              - lower
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TeiDecodeRequest'
            example:
              ids:
              - 257
              - 101
              - 114
      summary: Decode ids, as Text Embeddings Inference does
      tags:
      - tei
      operationId: tei_decode
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /compat/vllm/{ref}/tokenize:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VllmTokens'
              example:
                count: 3
                max_model_len: 2147483647
                tokens:
                - 257
                - 101
                - 114
                token_strs: null
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/VllmTokenizeRequest'
            example:
              prompt: lower
      summary: Encode a prompt or a chat, as vLLM does
      tags:
      - vllm
      operationId: vllm_tokenize
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /compat/vllm/{ref}/detokenize:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VllmPrompt'
              example:
                prompt: lower
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/VllmDetokenizeRequest'
            example:
              tokens:
              - 257
              - 101
              - 114
      summary: Decode ids, as vLLM does
      tags:
      - vllm
      operationId: vllm_detokenize
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /compat/vllm/{ref}/tokenizer_info:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VllmTokenizerInfo'
              example:
                tokenizer_class: PreTrainedTokenizerFast
                name_or_path: demo@1
                eos_token: <|end|>
        default:
          $ref: '#/components/responses/Problem'
      summary: Show token roles and the chat template, as vLLM does
      tags:
      - vllm
      operationId: vllm_tokenizer_info
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /corpora:
    post:
      parameters:
      - in: header
        name: Idempotency-Key
        description: With the same key, the same body gives the same job, and another body a 422.
        schema:
          type: string
          maxLength: 255
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '202':
          description: A job has started
          headers:
            Location:
              description: Where to poll the job
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                kind: corpus_link
                name: web
                request:
                  name: web
                  source: s3://corpora/web/*.parquet
                state: queued
                progress:
                  phase: queued
                  done: 0
                  total: 0
                attempts: 0
                result: null
                error: null
                started_at: null
                finished_at: null
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        '200':
          description: It was there
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Corpus'
              example:
                name: demo
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                kind: text
                document_count: 1
                bytes: 17
                languages:
                - en
                parallel: false
                source: null
                warnings: []
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Corpus'
              example:
                name: demo
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                kind: text
                document_count: 1
                bytes: 17
                languages:
                - en
                parallel: false
                source: null
                warnings: []
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Store or link a corpus
      description: 'With `?name=` the body is a file, or multipart files typed by their extensions. Any
        may be

        compressed, or a zip or tar archive. Without it the body is JSON.

        A name that holds other content is a 409. A JSON body with `source` starts a job that links

        outside files, and is answered with a 202.'
      tags:
      - corpora
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CorpusRequest'
            example:
              name: demo
              documents:
              - low low low lower
              language: en
          text/plain:
            schema:
              type: string
              format: binary
            example: low low low lower
          application/jsonl:
            schema:
              type: string
              format: binary
          text/csv:
            schema:
              type: string
              format: binary
          text/tab-separated-values:
            schema:
              type: string
              format: binary
          application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
            schema:
              type: string
              format: binary
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                files:
                  type: array
                  items:
                    type: string
                    format: binary
      operationId: create_corpus
      x-role: writer
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CorpusPage'
              example:
                items:
                - name: demo
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  kind: text
                  document_count: 1
                  bytes: 17
                  languages:
                  - en
                  parallel: false
                  source: null
                  warnings: []
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List the corpora
      tags:
      - corpora
      operationId: list_corpora
      x-role: reader
  /corpora/{name}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Corpus'
              example:
                name: demo
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                kind: text
                document_count: 1
                bytes: 17
                languages:
                - en
                parallel: false
                source: null
                warnings: []
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Describe a corpus
      tags:
      - corpora
      operationId: get_corpus
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Delete a corpus
      description: 'It is a 409 while a job needs the corpus. Vocabularies trained on it stay, and so
        do a linked

        corpus''s files.'
      tags:
      - corpora
      operationId: delete_corpus
      x-role: admin
  /corpora/{name}/documents:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: language
        description: Keep only the documents in this language. A page may then be short or empty.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentPage'
              example:
                items:
                - index: 0
                  language: en
                  text: low low low lower
                  truncated: false
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: Read a corpus's documents
      description: Any corpus but `starter` needs a writer.
      tags:
      - corpora
      operationId: list_documents
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /corpora/{name}/files:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LinkedFilePage'
              example:
                items:
                - url: s3://corpora/web/000.parquet
                  size: 2147000000
                  sha256: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  document_count: 1048000
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List a linked corpus's files, in order
      description: An uploaded corpus has none.
      tags:
      - corpora
      operationId: list_linked_files
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /cost-estimate:
    post:
      parameters:
      - in: query
        name: format
        schema:
          type: string
          default: json
          enum:
          - json
          - csv
        required: false
      - in: query
        name: bom
        description: Begin the CSV with a byte order mark, which Excel needs to read it as UTF-8.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CostEstimate'
              example:
                vocabulary: null
                digest: null
                family: o200k_base
                counter: null
                corpus: flores200
                corpus_digest: null
                price:
                  input_per_million: '2.5'
                  output_per_million: '10'
                  cached_per_million: '1.25'
                  cache_write_per_million: null
                  currency: USD
                  per_request: null
                  tiers: []
                  model: gpt-4o
                  provider: openai
                  processing: standard
                  date: '2026-01-15'
                  source: genai-prices
                  version: 0.4.0
                context_window: 128000
                max_input_tokens: null
                languages:
                - language: eng_Latn
                  name: English
                  basis: projected
                  input_tokens: 1000
                  cached_tokens: 0
                  output_tokens: 100
                  cache_write_tokens: 0
                  premium: 1.0
                  premium_interval:
                  - 1.0
                  - 1.0
                  sentences: 1012
                  attention_ratio: 1.0
                  context_share: 0.00859375
                  fits: true
                  requests: 50000
                  cost_per_request: '0.0035'
                  cost: '175'
                  cost_interval:
                  - '175'
                  - '175'
                total_cost: '175'
                total_cost_interval:
                - '175'
                - '175'
                gini: 0.0
                warnings: []
            text/csv:
              schema:
                type: string
              example: 'language,name,basis,input_tokens,...

                eng_Latn,English,projected,1000,...'
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EstimateRequest'
            example:
              model: gpt-4o
              input_tokens: 1000
              output_tokens: 100
              languages:
              - en
              requests: 50000
      summary: Estimate what each language costs
      description: 'A `model` and token counts are enough: the premiums then come from built-in measurements
        of

        FLORES-200. Send real `translations` or a parallel `corpus` to have your own text counted.'
      tags:
      - cost
      operationId: estimate_cost
      x-role: reader
  /cost-comparison:
    post:
      parameters:
      - in: query
        name: format
        schema:
          type: string
          default: json
          enum:
          - json
          - csv
        required: false
      - in: query
        name: bom
        description: Begin the CSV with a byte order mark, which Excel needs to read it as UTF-8.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CostComparison'
              example:
                estimates:
                - model: gpt-4o
                  token_ratio: 1.0
                  vocabulary: null
                  digest: null
                  family: o200k_base
                  counter: null
                  corpus: flores200
                  corpus_digest: null
                  price:
                    input_per_million: '2.5'
                    output_per_million: '10'
                    cached_per_million: '1.25'
                    cache_write_per_million: null
                    currency: USD
                    per_request: null
                    tiers: []
                    model: gpt-4o
                    provider: openai
                    processing: standard
                    date: '2026-01-15'
                    source: genai-prices
                    version: 0.4.0
                  context_window: 128000
                  max_input_tokens: null
                  languages:
                  - language: eng_Latn
                    name: English
                    basis: projected
                    input_tokens: 1000
                    cached_tokens: 0
                    output_tokens: 100
                    cache_write_tokens: 0
                    premium: 1.0
                    premium_interval:
                    - 1.0
                    - 1.0
                    sentences: 1012
                    attention_ratio: 1.0
                    context_share: 0.00859375
                    fits: true
                    requests: 50000
                    cost_per_request: '0.0035'
                    cost: '175'
                    cost_interval:
                    - '175'
                    - '175'
                  total_cost: '175'
                  total_cost_interval:
                  - '175'
                  - '175'
                  gini: 0.0
                  warnings: []
                cheapest:
                  eng_Latn: gpt-4o
                warnings: []
            text/csv:
              schema:
                type: string
              example: 'language,name,basis,input_tokens,...

                eng_Latn,English,projected,1000,...'
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CostComparisonRequest'
            example:
              models:
              - gpt-4o
              input_tokens: 1000
              output_tokens: 100
              languages:
              - en
              requests: 50000
      summary: Find the cheapest model for each language
      description: 'Token counts are in the first model''s tokens. They are converted for the other models,
        so that

        every estimate prices the same content.'
      tags:
      - cost
      operationId: compare_costs
      x-role: reader
  /cost-reports:
    post:
      parameters:
      - in: query
        name: format
        schema:
          type: string
          default: json
          enum:
          - json
          - csv
        required: false
      - in: query
        name: bom
        description: Begin the CSV with a byte order mark, which Excel needs to read it as UTF-8.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: group_by
        description: Any of `model`, `provider`, `processing`, `day`, `month` and the records' own keys,
          separated by commas.
        schema:
          type: string
          default: model
        required: false
      - in: query
        name: model
        description: Of each record that names none.
        schema:
          type: string
          minLength: 1
          maxLength: 256
        required: false
      - in: query
        name: provider
        description: Of each record that names none, if it sells the record's model.
        schema:
          type: string
          minLength: 1
          maxLength: 256
        required: false
      - in: query
        name: processing
        description: Of each record that states none.
        schema:
          type: string
          enum:
          - standard
          - batch
        required: false
      - in: query
        name: date
        description: Whose prices apply to each record that has no time. Today by default.
        schema:
          type: string
          format: date
        required: false
      - in: query
        name: charset
        description: UTF-8 by default. It is never guessed.
        schema:
          type: string
          minLength: 1
          maxLength: 200
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CostReport'
              example:
                groups:
                - keys:
                    model: gpt-4o
                  requests: 1
                  input_tokens: 1000
                  cached_tokens: 0
                  cache_write_tokens: 0
                  output_tokens: 100
                  cost: '0.0035'
                total_cost: '0.0035'
                stated_cost: null
                currency: USD
                requests: 1
                repeats: 0
                unpriced: []
                source: genai-prices
                version: 0.4.0
                warnings: []
            text/csv:
              schema:
                type: string
              example: 'model,requests,input_tokens,...

                gpt-4o,1,1000,...'
        default:
          $ref: '#/components/responses/Problem'
      summary: Price a log of requests
      description: 'The body is JSON Lines or a table, or multipart files, and may be compressed. It may
        hold

        providers'' responses or exports, token columns, or the logs of LiteLLM, Bedrock, Langfuse,

        LangChain or OpenTelemetry. The log is not stored.'
      tags:
      - cost
      requestBody:
        required: true
        content:
          application/jsonl:
            schema:
              type: string
              format: binary
            example: '{"model": "gpt-4o", "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}'
          text/csv:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                files:
                  type: array
                  items:
                    type: string
                    format: binary
      operationId: report_costs
      x-role: reader
  /truncate:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Truncated'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                text: low low
                count: 2
                truncated: true
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TruncateRequest'
            example:
              vocabulary: demo
              text: low low lower
              max_tokens: 2
      summary: Keep a text's start or end
      description: The text is cut between graphemes, where one more would not fit.
      tags:
      - cutting
      operationId: truncate_text
      x-role: reader
  /chunk:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ChunksAnswer'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                chunks:
                - text: low low
                  start: 0
                  end: 7
                  count: 2
                - text: ' low'
                  start: 7
                  end: 11
                  count: 1
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ChunkRequest'
            example:
              vocabulary: demo
              text: low low low
              max_tokens: 2
      summary: Cut a text into chunks
      description: 'Plain text is cut at a paragraph, else a sentence, else a word. Markdown and code
        are cut

        between their blocks and definitions. Without overlap, the chunks join to the text exactly.'
      tags:
      - cutting
      operationId: chunk_text
      x-role: reader
  /datasets:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '202':
          description: Accepted
          headers:
            Location:
              description: Where to poll the job
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                kind: dataset
                name: demo
                request:
                  name: demo
                  vocabulary: demo
                  corpora:
                  - demo
                  format: npy
                  separator: ''
                state: queued
                progress:
                  phase: queued
                  done: 0
                  total: 0
                attempts: 0
                result: null
                error: null
                started_at: null
                finished_at: null
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DatasetRequest'
            example:
              name: demo
              vocabulary: demo
              corpora:
              - demo
              format: npy
              separator: ''
      summary: Encode corpora into token files
      description: 'Chats become `input_ids` and `labels`, by the vocabulary''s chat template.

        The dataset appears once the job has succeeded. A name or a destination that is taken is a 409.'
      tags:
      - datasets
      parameters:
      - in: header
        name: Idempotency-Key
        description: With the same key, the same body gives the same job, and another body a 422.
        schema:
          type: string
          maxLength: 255
      operationId: create_dataset
      x-role: writer
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetPage'
              example:
                items:
                - name: demo
                  vocabulary: demo@1
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  corpora:
                  - name: demo
                    digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  kind: text
                  format: npy
                  dtype: uint16
                  separator: ''
                  add_bos: false
                  on_error: fail
                  tokens_per_file: null
                  validation_share: 0
                  destination: null
                  documents: 1
                  tokens: 9
                  lengths:
                    median: 9
                    p90: 9
                    p99: 9
                    max: 9
                  left_out: []
                  bytes: 146
                  file_count: 1
                  job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List the datasets, without their files
      tags:
      - datasets
      operationId: list_datasets
      x-role: reader
  /datasets/{name}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Manifest'
              example:
                name: demo
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                corpora:
                - name: demo
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                kind: text
                format: npy
                dtype: uint16
                separator: ''
                add_bos: false
                on_error: fail
                tokens_per_file: null
                validation_share: 0
                destination: null
                documents: 1
                tokens: 9
                lengths:
                  median: 9
                  p90: 9
                  p99: 9
                  max: 9
                left_out: []
                bytes: 146
                file_count: 1
                job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
                files:
                - name: train-000000-00000.npy
                  split: train
                  bytes: 146
                  sha256: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  documents: 1
                  tokens: 9
        default:
          $ref: '#/components/responses/Problem'
      summary: Get a dataset's manifest
      tags:
      - datasets
      operationId: get_dataset
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Delete a dataset
      description: Its name is free at once. A job removes the files that it wrote, and no others.
      tags:
      - datasets
      operationId: delete_dataset
      x-role: admin
  /datasets/{name}/files/{file}:
    get:
      responses:
        '206':
          description: The range that was asked for
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
              example: (a part of the file)
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
              example: (the file)
        default:
          $ref: '#/components/responses/Problem'
      summary: Download a file, or one `Range` of it
      description: A dataset decodes to its corpus, so this needs a writer.
      tags:
      - datasets
      operationId: download_dataset_file
      x-role: writer
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: file
      required: true
      schema:
        type: string
        minLength: 1
  /openapi.json:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
              example:
                openapi: 3.1.0
        default:
          $ref: '#/components/responses/Problem'
      summary: Give the OpenAPI document
      tags:
      - reference
      operationId: get_openapi
      x-role: public
      security: []
  /compare:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comparison'
              example:
                results:
                - vocabulary: demo@1
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  token_count: 4
                  word_count: 2
                  unknown_count: 0
                  fertility: 2.0
                  coverage: 1.0
                  unknown_fragments: []
                  chars_per_token: 2.25
                  bytes_per_token: 2.25
                  attention_ratio: 1.0
                  round_trip: true
                  changed_characters: 0
                  renyi_efficiency: null
                  crossing_share: null
                  crossing_token_count: null
                  crossing_tokens: null
                  unreachable_token_count: null
                  unreachable_tokens: null
                  numbers: null
                recommended: demo@1
                tied: []
                reason: demo@1 needs the fewest tokens (4) among those that keep the text.
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CompareRequest'
            example:
              vocabularies:
              - demo
              text: low lower
      summary: Compare vocabularies on a text
      tags:
      - evaluations
      operationId: compare_vocabularies
      x-role: reader
  /evaluations:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '202':
          description: Accepted
          headers:
            Location:
              description: Where to poll the job
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                kind: evaluation
                name: null
                request:
                  vocabularies:
                  - demo
                  corpus: starter
                state: queued
                progress:
                  phase: queued
                  done: 0
                  total: 0
                attempts: 0
                result: null
                error: null
                started_at: null
                finished_at: null
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EvaluationRequest'
            example:
              vocabularies:
              - demo
              corpus: starter
      summary: Evaluate vocabularies on stored corpora
      description: 'The job''s `result` is the answer of `/compare` with `details`, for all the text.
        It adds

        `corpus` and `corpus_digest` (null for several), `warnings`, a recommendation for each of its

        `languages` and `corpora`, and the `bits_per_byte` of each of its `bigram_models`. Each of its

        `results` adds the figures for its `languages` and `corpora`, `gini`, `curve`, `leakage`,

        `used_share`, `glitch_candidates` and `glitch_candidate_count`.'
      tags:
      - evaluations
      parameters:
      - in: header
        name: Idempotency-Key
        description: With the same key, the same body gives the same job, and another body a 422.
        schema:
          type: string
          maxLength: 255
      operationId: evaluate_vocabularies
      x-role: writer
  /vocabularies/{name}/import:
    post:
      parameters:
      - in: query
        name: split
        description: For a rank file other than OpenAI's four, a vocab.json that is not split as GPT-2's,
          or a GGUF that names no known split.
        schema:
          type: string
          enum:
          - gpt2
          - cl100k
          - llama3
          - qwen2
          - o200k
          - words
          - none
        required: false
      - in: query
        name: special_tokens
        description: 'For a rank file or a vocab.json. JSON: an object of texts and their ids, or a list
          of texts, which take the ids after the last.'
        schema:
          type: string
        required: false
      - in: query
        name: lowercase
        description: 'For a vocab.txt: whether text is lowercased, unless a tokenizer_config.json says.'
        schema:
          type: boolean
        required: false
      - in: query
        name: transformers_ids
        description: 'For files whose tokenizer_config.json names LlamaTokenizer: give the ids of transformers
          5, which replaces the steps that the files have.'
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
              example:
                name: demo
                version: 1
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                mode: byte_bpe
                size: 259
                merge_count: 2
                special_tokens:
                  <|end|>: 258
                aliases:
                - production
                options:
                  mode: byte_bpe
                  vocab_size: 300
                  split: o200k
                corpora:
                - name: demo
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  weight: 1
                base: null
                job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                stop_reason: min_pair_count
                engine: native
                engine_reason: null
                warnings: []
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
              example:
                name: demo
                version: 1
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                mode: byte_bpe
                size: 259
                merge_count: 2
                special_tokens:
                  <|end|>: 258
                aliases:
                - production
                options:
                  mode: byte_bpe
                  vocab_size: 300
                  split: o200k
                corpora:
                - name: demo
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  weight: 1
                base: null
                job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                stop_reason: min_pair_count
                engine: native
                engine_reason: null
                warnings: []
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Import a vocabulary as the next version of a name
      description: '`files` is a tokenizer.json, a vocab.json and a merges.txt, a .tiktoken file, a tekken.json,
        a

        SentencePiece .model, a vocab.txt, a GGUF''s header, or any export. Add the model''s

        tokenizer_config.json and chat_template.jinja if it has them. The answer is a 200 if the name''s

        highest version is this vocabulary already. Read its `warnings`.'
      tags:
      - exchange
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                files:
                  type: array
                  items:
                    type: string
                    format: binary
                  minItems: 1
                split:
                  type: string
                  description: For a rank file other than OpenAI's four, a vocab.json that is not split
                    as GPT-2's, or a GGUF that names no known split.
                  enum:
                  - gpt2
                  - cl100k
                  - llama3
                  - qwen2
                  - o200k
                  - words
                  - none
                special_tokens:
                  type: string
                  description: 'For a rank file or a vocab.json. JSON: an object of texts and their ids,
                    or a list of texts, which take the ids after the last.'
                lowercase:
                  type: boolean
                  description: 'For a vocab.txt: whether text is lowercased, unless a tokenizer_config.json
                    says.'
                transformers_ids:
                  type: boolean
                  description: 'For files whose tokenizer_config.json names LlamaTokenizer: give the ids
                    of transformers 5, which replaces the steps that the files have.'
              required:
              - files
              additionalProperties: false
            example:
              files:
              - 'YQ== 0

                Yg== 1

                YWI= 2

                '
              split: gpt2
      operationId: import_vocabulary
      x-role: writer
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /vocabularies/{ref}/export:
    get:
      parameters:
      - in: query
        name: format
        schema:
          type: string
          default: tokenry
          enum:
          - tokenry
          - huggingface
          - tokenizer_json
          - tiktoken
          - gpt2
          - gguf
          - sentencepiece
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          headers:
            Tokenry-Vocabulary:
              description: The version that was exported, as `name@3`.
              schema:
                type: string
            Tokenry-Digest:
              description: Its digest.
              schema:
                type: string
            Tokenry-Split-Pattern:
              description: 'With `tiktoken`: the `pat_str` to load the file with.'
              schema:
                type: string
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
              example:
                format: tokenry-vocabulary
            application/zip:
              schema:
                type: string
                format: binary
              example: PK...
            application/octet-stream:
              schema:
                type: string
                format: binary
              example: GGUF...
            text/plain:
              schema:
                type: string
              example: 'IQ== 0

                '
        default:
          $ref: '#/components/responses/Problem'
      summary: Download a version in tokenry's format or another program's
      description: '`tokenry` always succeeds, and imports with the same digest. Any other format is a
        422 where

        the program that reads it would give other ids.'
      tags:
      - exchange
      operationId: export_vocabulary
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /vocabularies/{ref}/portability:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Portability'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                items:
                - target: tiktoken
                  status: same
                  detail: The tiktoken export gives the same ids.
                - target: sentencepiece
                  status: unsupported
                  detail: The format holds no byte_bpe.
        default:
          $ref: '#/components/responses/Problem'
      summary: Say which other programs give a version's ids
      description: '`same` is argued from the vocabulary''s steps and tokens, and rests on no sample of
        text.'
      tags:
      - exchange
      operationId: get_portability
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /healthz:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
              example:
                status: ok
        default:
          $ref: '#/components/responses/Problem'
      summary: Say that the process answers
      tags:
      - operation
      operationId: check_health
      x-role: public
      security: []
  /readyz:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
              example:
                status: ok
                broker: up
        default:
          $ref: '#/components/responses/Problem'
      summary: Say that the database answers and is migrated
      description: It is a 503 otherwise.
      tags:
      - operation
      operationId: check_readiness
      x-role: public
      security: []
  /metrics:
    get:
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema:
                type: string
              example: 'tokenry_tokens_total{operation="encode"} 3.0

                '
        default:
          $ref: '#/components/responses/Problem'
      summary: Give Prometheus the metrics of all this server's processes
      tags:
      - operation
      operationId: read_metrics
      x-role: reader
  /hub/{owner}/{name}/resolve/{revision}/{filename}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
              example:
                version: '1.0'
                model:
                  type: BPE
        default:
          $ref: '#/components/responses/Problem'
      summary: Download tokenizer.json or tokenizer_config.json
      description: 'The owner is `tokenry`. The revision is `main`, a version, an alias, or the commit
        that

        `X-Repo-Commit` gave.'
      tags:
      - hub
      operationId: hub_download
      x-role: reader
    parameters:
    - in: path
      name: owner
      required: true
      schema:
        type: string
        minLength: 1
      example: tokenry
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: revision
      required: true
      schema:
        type: string
        minLength: 1
      example: main
    - in: path
      name: filename
      required: true
      schema:
        type: string
      example: tokenizer.json
  /hub/api/models/tokenry/{name}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HubRepository'
              example:
                id: tokenry/demo
                author: tokenry
                sha: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
                private: true
                tags: []
                siblings:
                - rfilename: tokenizer.json
                  size: 5120
                  blobId: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
        default:
          $ref: '#/components/responses/Problem'
      summary: Describe a name's highest version as a repository
      tags:
      - hub
      operationId: hub_repository
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /hub/api/models/tokenry/{name}/revision/{revision}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HubRepository'
              example:
                id: tokenry/demo
                author: tokenry
                sha: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
                private: true
                tags: []
                siblings:
                - rfilename: tokenizer.json
                  size: 5120
                  blobId: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
        default:
          $ref: '#/components/responses/Problem'
      summary: Describe a revision as a repository
      tags:
      - hub
      operationId: hub_revision
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: revision
      required: true
      schema:
        type: string
        minLength: 1
      example: main
  /hub/api/models/tokenry/{name}/tree/{revision}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/HubFile'
              example:
              - type: file
                path: tokenizer.json
                size: 5120
                oid: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
        default:
          $ref: '#/components/responses/Problem'
      summary: List a revision's files
      tags:
      - hub
      operationId: hub_tree
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: revision
      required: true
      schema:
        type: string
        minLength: 1
      example: main
  /hub/api/models/tokenry/{name}/tree/{revision}/{folder}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/HubFile'
              example: []
        default:
          $ref: '#/components/responses/Problem'
      summary: List a folder
      description: transformers looks for further chat templates in one. There are no folders, so this
        is a 404.
      tags:
      - hub
      operationId: hub_folder
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: revision
      required: true
      schema:
        type: string
        minLength: 1
      example: main
    - in: path
      name: folder
      required: true
      schema:
        type: string
  /hub/api/models/tokenry/{name}/paths-info/{revision}:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/HubFile'
              example:
              - type: file
                path: tokenizer.json
                size: 5120
                oid: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
        default:
          $ref: '#/components/responses/Problem'
      summary: Describe some of a revision's files
      description: A path that it does not have is left out of the answer.
      tags:
      - hub
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                paths:
                  type: array
                  items:
                    type: string
            example:
              paths:
              - tokenizer.json
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                paths:
                  type: array
                  items:
                    type: string
            example:
              paths:
              - tokenizer.json
      operationId: hub_paths_info
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: revision
      required: true
      schema:
        type: string
        minLength: 1
      example: main
  /hub/api/models/tokenry/{name}/refs:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HubRefs'
              example:
                branches:
                - name: main
                  ref: refs/heads/main
                  targetCommit: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
                tags:
                - name: '1'
                  ref: refs/tags/1
                  targetCommit: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
                converts: []
                pullRequests: []
        default:
          $ref: '#/components/responses/Problem'
      summary: List `main` and the aliases as branches, and the versions as tags
      tags:
      - hub
      operationId: hub_refs
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /hub/api/models/tokenry/{name}/commits/{revision}:
    get:
      parameters:
      - in: query
        name: cursor
        description: From the `Link` header of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/HubCommit'
              example:
              - id: 9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0
                title: demo@1
                message: byte_bpe with 259 ids
                authors:
                - user: ci
                date: '2026-01-15T09:30:00.000000Z'
        default:
          $ref: '#/components/responses/Problem'
      summary: List a revision's version and the lower ones as commits, highest first
      description: If there are more than 100, the `Link` header gives the address of the next page.
      tags:
      - hub
      operationId: hub_commits
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: revision
      required: true
      schema:
        type: string
        minLength: 1
      example: main
  /hub/api/models/tokenry/{name}/auth-check:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
              example: {}
        default:
          $ref: '#/components/responses/Problem'
      summary: Check that the key may read a repository
      tags:
      - hub
      operationId: hub_auth_check
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /hub/api/models/tokenry/{name}/auth-check/write:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                additionalProperties: true
              example: {}
        default:
          $ref: '#/components/responses/Problem'
      summary: Check that the key may write to a repository
      description: No key may, so this is a 403.
      tags:
      - hub
      operationId: hub_write_check
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /hub/api/whoami-v2:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HubUser'
              example:
                type: user
                name: search
                orgs: []
                auth:
                  type: access_token
                  accessToken:
                    displayName: search
                    role: read
        default:
          $ref: '#/components/responses/Problem'
      summary: Name the key, for `hf auth login`
      tags:
      - hub
      operationId: hub_whoami
      x-role: reader
  /jobs:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: state
        description: Keep only jobs in this state.
        schema:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        required: false
      - in: query
        name: name
        description: Keep only jobs that make something with this name.
        schema:
          type: string
        required: false
      - in: query
        name: kind
        description: Such as `training`, `evaluation`, `bigram_model`, `corpus_link` or `dataset`.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
              example:
                items:
                - id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                  kind: training
                  name: demo
                  request:
                    name: demo
                    corpora:
                    - demo
                    vocab_size: 300
                  state: succeeded
                  progress:
                    phase: merging
                    done: 2
                    total: 2
                  attempts: 1
                  result:
                    vocabulary: demo@1
                    digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  error: null
                  started_at: '2026-01-15T09:30:01+00:00'
                  finished_at: '2026-01-15T09:30:02+00:00'
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List jobs, newest first
      tags:
      - jobs
      operationId: list_jobs
      x-role: reader
  /jobs/{id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                kind: training
                name: demo
                request:
                  name: demo
                  corpora:
                  - demo
                  vocab_size: 300
                state: succeeded
                progress:
                  phase: merging
                  done: 2
                  total: 2
                attempts: 1
                result:
                  vocabulary: demo@1
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                error: null
                started_at: '2026-01-15T09:30:01+00:00'
                finished_at: '2026-01-15T09:30:02+00:00'
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Show a job's state, progress and result
      tags:
      - jobs
      operationId: get_job
      x-role: reader
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
  /jobs/{id}/cancel:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                kind: training
                name: demo
                request:
                  name: demo
                  corpora:
                  - demo
                  vocab_size: 300
                state: cancelled
                progress:
                  phase: queued
                  done: 0
                  total: 0
                attempts: 0
                result: null
                error: null
                started_at: null
                finished_at: '2026-01-15T09:30:01+00:00'
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Cancel a job
      description: It is a 409 once the job has succeeded or failed.
      tags:
      - jobs
      operationId: cancel_job
      x-role: writer
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
  /keys:
    post:
      parameters:
      - in: query
        name: dry_run
        description: Give the answer, or the refusal, and change nothing.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewKey'
              example:
                id: 5be0c86d1f74
                name: search
                role: reader
                expires_at: null
                rate_limit: null
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
                key: the secret
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyRequest'
            example:
              role: reader
              name: search
      summary: Make a key
      description: 'The first key closes an open server for good, so make that one an admin''s. With the
        `name` and

        `secret` of a live key, this replaces that key''s role, scope and limits.'
      tags:
      - keys
      operationId: create_key
      x-role: admin
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyPage'
              example:
                items:
                - id: 5be0c86d1f74
                  name: search
                  role: reader
                  expires_at: null
                  rate_limit: null
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List the keys that have not been revoked
      description: An expired key is listed, and keeps its name, until it is revoked.
      tags:
      - keys
      operationId: list_keys
      x-role: admin
  /keys/self:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Caller'
              example:
                name: search
                role: reader
                expires_at: null
                rate_limit: null
                open: false
        default:
          $ref: '#/components/responses/Problem'
      summary: Show what this request's key may do
      tags:
      - keys
      operationId: get_caller
      x-role: reader
  /keys/{id}:
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Revoke a key, by its id or its name
      description: Every process refuses it within a second.
      tags:
      - keys
      operationId: revoke_key
      x-role: admin
    parameters:
    - in: path
      name: id
      required: true
      schema:
        type: string
        minLength: 1
  /models:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: search
        description: Words in the id, name or provider.
        schema:
          type: string
          default: ''
          maxLength: 200
        required: false
      - in: query
        name: provider
        description: Only this provider's.
        schema:
          type: string
          minLength: 1
          maxLength: 256
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PricedModelPage'
              example:
                items:
                - input_per_million: '2.5'
                  output_per_million: '10'
                  cached_per_million: '1.25'
                  cache_write_per_million: null
                  currency: USD
                  per_request: null
                  tiers: []
                  model: gpt-4o
                  provider: openai
                  processing: standard
                  date: '2026-01-15'
                  source: genai-prices
                  version: 0.4.0
                  name: gpt 4o
                  context_window: 128000
                  max_input_tokens: null
                  family: o200k_base
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: Search the registry's own models, and the published ones that have a token price
      description: The registry's come first, and a model's maker comes before those who resell it.
      tags:
      - models
      operationId: list_models
      x-role: reader
  /models/{name}:
    put:
      parameters:
      - in: query
        name: dry_run
        description: Give the answer, or the refusal, and change nothing.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RegistryModel'
              example:
                name: azure/support-bot
                like: gpt-4o
                discount: '0.2'
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ModelEntry'
            example:
              like: gpt-4o
              discount: '0.2'
      summary: Create or replace one of the registry's own models
      description: 'The name may hold slashes, and may end in `*` to cover many. Estimates, comparisons,
        counts,

        fitting and cost reports use it in every process within a second.'
      tags:
      - models
      operationId: put_model
      x-role: admin
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
      example: demo
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RegistryModel'
              example:
                name: azure/support-bot
                like: gpt-4o
                discount: '0.2'
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Show one of the registry's own models
      tags:
      - models
      operationId: get_model
      x-role: reader
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Delete one of the registry's own models
      tags:
      - models
      operationId: delete_model
      x-role: admin
  /vocabularies/{ref}/merges:
    get:
      parameters:
      - in: query
        name: format
        description: '`csv` streams every row, unpaged.'
        schema:
          type: string
          default: json
          enum:
          - json
          - csv
        required: false
      - in: query
        name: bom
        description: Begin the CSV with a byte order mark, which Excel needs to read it as UTF-8.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: contains
        description: Keep only tokens that hold this text.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LedgerRowPage'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                items:
                - rank: 1
                  left:
                    id: 108
                    text: l
                    hex: 6c
                  right:
                    id: 111
                    text: o
                    hex: 6f
                  token:
                    id: 256
                    text: lo
                    hex: 6c6f
                  pair_count: 4
                  replacements: 4
                  corpus_tokens: 13
                  vocab_size: 257
                  bytes_per_token: 1.3077
                  language: null
                  superword: false
                next_cursor: null
                warnings: []
            text/csv:
              schema:
                type: string
              example: "rank,left,right,token,pair_count,replacements,corpus_tokens,vocab_size,bytes_per_token,language,left_id,right_id,token_id,left_hex,right_hex,token_hex,superword\r\
                \n1,l,o,lo,4,4,13,257,1.3077,,108,111,256,6c,6f,6c6f,false\r\n"
        default:
          $ref: '#/components/responses/Problem'
      summary: 'Read the ledger: each merge, in the order learned'
      tags:
      - ledgers
      operationId: list_merges
      x-role: admin
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /vocabularies/{ref}/curve:
    get:
      parameters:
      - in: query
        name: points
        schema:
          type: integer
          default: 200
          minimum: 2
          maximum: 10000
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Curve'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                items:
                - rank: 1
                  left:
                    id: 108
                    text: l
                    hex: 6c
                  right:
                    id: 111
                    text: o
                    hex: 6f
                  token:
                    id: 256
                    text: lo
                    hex: 6c6f
                  pair_count: 4
                  replacements: 4
                  corpus_tokens: 13
                  vocab_size: 257
                  bytes_per_token: 1.3077
                  language: null
                  superword: false
                warnings: []
        default:
          $ref: '#/components/responses/Problem'
      summary: Sample the ledger evenly, to plot compression against size
      tags:
      - ledgers
      operationId: get_curve
      x-role: admin
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /vocabularies/{ref}/tokens:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: contains
        description: Keep only tokens that hold this text.
        schema:
          type: string
        required: false
      - in: query
        name: ids
        description: Keep only these ids, separated by commas.
        schema:
          type: string
          pattern: ^[0-9]{1,9}(,[0-9]{1,9})*$
        required: false
      - in: query
        name: max_frequency
        description: Keep only tokens this rare. It needs an admin.
        schema:
          type: integer
          minimum: 0
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CountedTokenPage'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                items:
                - id: 257
                  text: low
                  hex: 6c6f77
                  frequency: 4
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List the tokens, by id
      tags:
      - ledgers
      operationId: list_tokens
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /vocabularies/{ref}/diff:
    get:
      parameters:
      - in: query
        name: from
        description: The vocabulary that the model has now.
        schema:
          type: string
          example: demo@1
        required: true
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Diff'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                old:
                  vocabulary: demo@1
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                kept: 3
                added: 1
                removed: 0
                old_ids:
                - 0
                - 1
                - 2
                - null
                spellings:
                  '3':
                  - 1
                  - 2
                changes:
                - kind: merges
                  detail: 9 merges, from 8. The first 8 are the same.
                  affects_ids: true
                same_ids: false
        default:
          $ref: '#/components/responses/Problem'
      summary: List what changed since an older vocabulary, and map the ids to its ids
      tags:
      - ledgers
      operationId: diff_vocabularies
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /requests/count:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RequestCount'
              example:
                count: 8
                basis: exact
                low: 8
                high: 8
                uncounted: []
                warnings: []
                parts:
                  system: 0
                  messages:
                  - 5
                  tools: 0
                  schema: 0
                  media: 0
                  overhead: 3
                model: gpt-4o
                vocabulary: o200k@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                counter: null
                context_window: 128000
                cost: '0.00002'
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RequestToCount'
            example:
              format: openai_chat
              request:
                model: gpt-4o
                messages:
                - role: user
                  content: Hello
      summary: Count the input tokens of a request to OpenAI, Anthropic, Gemini or an open model
      description: Nothing is sent to the provider, fetched or stored. Read `basis` and `uncounted`.
      tags:
      - requests
      operationId: count_request
      x-role: reader
  /requests/fit:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FittedRequest'
              example:
                count: 8
                basis: exact
                low: 8
                high: 8
                uncounted: []
                warnings: []
                parts:
                  system: 0
                  messages:
                  - 5
                  tools: 0
                  schema: 0
                  media: 0
                  overhead: 3
                model: gpt-4o
                vocabulary: o200k@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                counter: null
                context_window: 128000
                cost: '0.00002'
                request:
                  model: gpt-4o
                  messages:
                  - role: user
                    content: Hello
                max_tokens: 1000
                dropped: []
                trimmed: []
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RequestToFit'
            example:
              format: openai_chat
              request:
                model: gpt-4o
                messages:
                - role: user
                  content: Hello
              max_tokens: 1000
      summary: Drop a request's oldest steps and turns until it fits
      description: 'The system text, the tools, a summary and the last user message stay, and a tool call
        stays

        with its result. An estimate is fitted by its `high`.'
      tags:
      - requests
      operationId: fit_request
      x-role: reader
  /encode:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EncodedAnswer'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                count: 3
                ids:
                - 257
                - 101
                - 114
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EncodeRequest'
            example:
              vocabulary: demo
              text: lower
      summary: Turn text into ids
      description: '`messages` give the ids of the prompt that the vocabulary''s chat template makes of
        them. No

        message can write a special token or be left out, unless `parse_special` is set.'
      tags:
      - tokenizing
      operationId: encode
      x-role: reader
  /decode:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DecodedAnswer'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                text: lower
                valid_utf8: true
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DecodeRequest'
            example:
              vocabulary: demo
              ids:
              - 257
              - 101
              - 114
      summary: Turn ids into text
      tags:
      - tokenizing
      operationId: decode
      x-role: reader
  /token-count:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Count'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                count: 3
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CountRequest'
            example:
              vocabulary: demo
              text: lower
      summary: Count the tokens of a text, a batch or a chat
      description: '`messages` are rendered with the vocabulary''s own chat template, as in /encode. It
        decides

        every special token, so `add_special` has no effect on them.'
      tags:
      - tokenizing
      operationId: count_tokens
      x-role: reader
  /vocabularies:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '202':
          description: Accepted
          headers:
            Location:
              description: Where to poll the job
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
              example:
                id: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                kind: training
                name: demo
                request:
                  name: demo
                  corpora:
                  - demo
                  vocab_size: 300
                state: queued
                progress:
                  phase: queued
                  done: 0
                  total: 0
                attempts: 0
                result: null
                error: null
                started_at: null
                finished_at: null
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TrainingRequest'
            example:
              name: demo
              corpora:
              - demo
              vocab_size: 300
      summary: Train a vocabulary
      tags:
      - training
      parameters:
      - in: header
        name: Idempotency-Key
        description: With the same key, the same body gives the same job, and another body a 422.
        schema:
          type: string
          maxLength: 255
      operationId: train_vocabulary
      x-role: writer
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionPage'
              example:
                items:
                - name: demo
                  version: 1
                  vocabulary: demo@1
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  mode: byte_bpe
                  size: 259
                  merge_count: 2
                  special_tokens:
                    <|end|>: 258
                  aliases:
                  - production
                  options:
                    mode: byte_bpe
                    vocab_size: 300
                    split: o200k
                  corpora:
                  - name: demo
                    digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                    weight: 1
                  base: null
                  job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                  stop_reason: min_pair_count
                  engine: native
                  engine_reason: null
                  warnings: []
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List the highest version of each name
      tags:
      - vocabularies
      operationId: list_vocabularies
      x-role: reader
  /vocabularies/{name}/versions:
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: cursor
        description: The `next_cursor` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VersionPage'
              example:
                items:
                - name: demo
                  version: 1
                  vocabulary: demo@1
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  mode: byte_bpe
                  size: 259
                  merge_count: 2
                  special_tokens:
                    <|end|>: 258
                  aliases:
                  - production
                  options:
                    mode: byte_bpe
                    vocab_size: 300
                    split: o200k
                  corpora:
                  - name: demo
                    digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                    weight: 1
                  base: null
                  job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                  stop_reason: min_pair_count
                  engine: native
                  engine_reason: null
                  warnings: []
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
                next_cursor: null
        default:
          $ref: '#/components/responses/Problem'
      summary: List a name's versions
      tags:
      - vocabularies
      operationId: list_versions
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
  /vocabularies/{ref}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
              example:
                name: demo
                version: 1
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                mode: byte_bpe
                size: 259
                merge_count: 2
                special_tokens:
                  <|end|>: 258
                aliases:
                - production
                options:
                  mode: byte_bpe
                  vocab_size: 300
                  split: o200k
                corpora:
                - name: demo
                  digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                  weight: 1
                base: null
                job: 0f8c1d6e52b94a37a1c0d4e7b2f96358
                stop_reason: min_pair_count
                engine: native
                engine_reason: null
                warnings: []
                created_at: '2026-01-15T09:30:00+00:00'
                created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Describe a version
      tags:
      - vocabularies
      operationId: get_vocabulary
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Delete a version
      description: 'The reference must be `name@number`. It is a 409 while an alias, a bigram model or
        a job needs

        the version. Its number is never used again.'
      tags:
      - vocabularies
      operationId: delete_version
      x-role: admin
  /vocabularies/{ref}/split:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Split'
              example:
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                steps:
                - o200k
        default:
          $ref: '#/components/responses/Problem'
      summary: Show how a version splits text into pieces
      tags:
      - vocabularies
      operationId: get_split
      x-role: reader
    parameters:
    - in: path
      name: ref
      required: true
      schema:
        type: string
        minLength: 1
      description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
      example: demo@1
  /vocabularies/{name}/aliases/{alias}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: demo
                alias: production
                version: 1
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                moves:
                - version: 1
                  previous: null
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      summary: Show an alias and its moves
      tags:
      - vocabularies
      operationId: get_alias
      x-role: reader
    parameters:
    - in: path
      name: name
      required: true
      schema:
        type: string
        minLength: 1
      example: demo
    - in: path
      name: alias
      required: true
      schema:
        type: string
        minLength: 1
      example: production
    put:
      responses:
        '422':
          $ref: '#/components/responses/Problem'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: demo
                alias: production
                version: 1
                vocabulary: demo@1
                digest: sha256:9f2c41d7a35be0c86d1f74b9e2a05c38d6471eb0f5a9c2837d40e6b1a8c53f92
                moves:
                - version: 1
                  previous: null
                  created_at: '2026-01-15T09:30:00+00:00'
                  created_by: ci
        default:
          $ref: '#/components/responses/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AliasRequest'
            example:
              version: 1
      summary: Point an alias at a version
      description: Every process sees the move within a second.
      tags:
      - vocabularies
      operationId: move_alias
      x-role: admin
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Delete an alias
      tags:
      - vocabularies
      operationId: delete_alias
      x-role: admin
tags:
- name: analysis
  description: See how a text is tokenized, and how tokens are learned
- name: bigrams
  description: Baseline language models that count pairs of tokens
- name: audit
  description: Who changed what, and when
- name: llamacpp
  description: The tokenizer routes of llama.cpp's server
- name: providers
  description: The counting routes of OpenAI, Anthropic and Gemini
- name: tei
  description: The tokenizer routes of Text Embeddings Inference
- name: vllm
  description: vLLM's tokenizer routes
- name: console
  description: The web console
- name: corpora
  description: Named, immutable lists of documents
- name: cost
  description: What each language costs, and what was spent
- name: cutting
  description: Cut a text to a number of tokens
- name: datasets
  description: Corpora encoded into token files for training
- name: reference
  description: This document
- name: evaluations
  description: Compare vocabularies on a text, or on stored corpora
- name: exchange
  description: Importing and exporting vocabularies, with the same ids
- name: operation
  description: Health and metrics
- name: hub
  description: The Hugging Face Hub, read-only. Set HF_ENDPOINT to /hub.
- name: jobs
  description: Work that runs on a worker
- name: keys
  description: Who may call
- name: models
  description: The published models, and the registry's own
- name: ledgers
  description: A vocabulary's merges and tokens
- name: requests
  description: Counting and fitting a request as it is sent to a provider
- name: tokenizing
  description: Text to ids, and back
- name: training
  description: Train a vocabulary on a worker
- name: vocabularies
  description: Versions and their aliases
openapi: 3.1.0
components:
  schemas:
    FieldProblem:
      type: object
      properties:
        pointer:
          type: string
          description: A JSON Pointer into the body, or `/` and the name of a query parameter.
        detail:
          type: string
        parameters:
          type: object
          description: What the field takes, and its `value`.
          additionalProperties: {}
      required:
      - detail
      - pointer
      additionalProperties: false
    Problem:
      type: object
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        code:
          type: string
          description: Stable, for programs.
        detail:
          type: string
          description: The cause and the way out, for people.
        parameters:
          type: object
          description: The facts that `detail` states, such as `limit`, `value`, `setting` and `choices`.
          additionalProperties: {}
        errors:
          type: array
          items:
            $ref: '#/components/schemas/FieldProblem'
        error:
          description: 'Under /compat: as that server words it.'
        error_type:
          type: string
          description: Under /compat/tei.
      required:
      - code
      - detail
      - status
      - title
      - type
      additionalProperties: false
    PaginationMetadata:
      type: object
      properties:
        total:
          type: integer
          description: Total number of items.
        total_pages:
          type: integer
          description: Total number of pages.
        first_page:
          type: integer
          description: First available page number.
        last_page:
          type: integer
          description: Last available page number.
        page:
          type: integer
          description: Current page number.
        previous_page:
          type: integer
          description: Previous page number.
        next_page:
          type: integer
          description: Next page number.
      additionalProperties: false
    ExplainRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        text:
          type: string
        parse_special:
          type: boolean
          default: false
          description: Read the text of a special token as that token.
      required:
      - text
      - vocabulary
      additionalProperties: false
    Token:
      type: object
      properties:
        id:
          type: integer
        text:
          type: string
          description: Bytes that are not whole UTF-8 show as `\xNN`.
        hex:
          type: string
          description: The exact bytes.
      required:
      - hex
      - id
      - text
      additionalProperties: false
    Piece:
      type: object
      properties:
        text:
          type: string
          description: As prepared.
        start:
          type: integer
          description: In code points of the text as sent.
        end:
          type: integer
          description: Excluded.
        symbols:
          type: array
          description: Before any merge.
          items:
            $ref: '#/components/schemas/Token'
        ids:
          type: array
          description: After every merge.
          items:
            type: integer
      required:
      - end
      - ids
      - start
      - symbols
      - text
      additionalProperties: false
    Step:
      type: object
      properties:
        piece:
          type: integer
          description: Its index in `pieces`.
        rank:
          type:
          - integer
          - 'null'
        position:
          type: integer
          description: The index of `left` among the piece's tokens as they then stand.
        left:
          anyOf:
          - $ref: '#/components/schemas/Token'
          - type: 'null'
        right:
          anyOf:
          - $ref: '#/components/schemas/Token'
          - type: 'null'
        token:
          $ref: '#/components/schemas/Token'
      required:
      - left
      - piece
      - position
      - rank
      - right
      - token
      additionalProperties: false
    ScoredToken:
      type: object
      properties:
        id:
          type: integer
        text:
          type: string
          description: Bytes that are not whole UTF-8 show as `\xNN`.
        hex:
          type: string
          description: The exact bytes.
        start:
          type: integer
          description: 'In the text as sent: in code points, or as `offsets` says.'
        end:
          type: integer
          description: Excluded.
        score:
          type: number
          description: A Unigram token's log probability. The chosen tokens have the highest sum.
      required:
      - end
      - hex
      - id
      - start
      - text
      additionalProperties: false
    PromptWarning:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
        start:
          type: integer
          description: The first place that it applies to.
        end:
          type: integer
        examples:
          type: array
          items:
            $ref: '#/components/schemas/Token'
      required:
      - code
      - detail
      - end
      - examples
      - start
      additionalProperties: false
    Explanation:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        normalized:
          type: string
        pieces:
          type: array
          items:
            $ref: '#/components/schemas/Piece'
        steps:
          type: array
          items:
            $ref: '#/components/schemas/Step'
        skipped_steps:
          type: array
          description: For each piece taken whole, the merges that make its token.
          items:
            $ref: '#/components/schemas/Step'
        tokens:
          type: array
          items:
            $ref: '#/components/schemas/ScoredToken'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/PromptWarning'
      required:
      - digest
      - normalized
      - pieces
      - skipped_steps
      - steps
      - tokens
      - vocabulary
      - warnings
      additionalProperties: false
    SplitPattern:
      type: object
      properties:
        pattern:
          type: string
      required:
      - pattern
      additionalProperties: false
    DigitGroups:
      type: object
      properties:
        size:
          type: integer
          minimum: 1
          maximum: 16
          description: The most digits in a group.
        from:
          type: string
          default: left
          enum:
          - left
          - right
          description: From the right, 1234567 is 1, 234 and 567.
      required:
      - size
      additionalProperties: false
    PreviewRequest:
      type: object
      properties:
        mode:
          type: string
          enum:
          - byte_bpe
          - char_bpe
          - char
          - word
          - unigram
          - wordpiece
          description: The kind of vocabulary. The default is `byte_bpe`.
        targets:
          type: array
          description: Programs that must give its ids. They set defaults, and refuse options that conflict.
          items:
            type: string
            enum:
            - transformers
            - tiktoken
            - sentencepiece
            - llama.cpp
        vocab_size:
          type: integer
          minimum: 1
          description: The most ids, special tokens included. 32,000 unless `max_merges` or `base` is
            given.
        max_merges:
          type: integer
          minimum: 0
          description: The most new merges.
        min_pair_count:
          type: integer
          minimum: 1
          description: Stop when no pair is this frequent. The default is 2.
        max_token_bytes:
          type: integer
          minimum: 1
          maximum: 1024
          description: Skip merges that make a longer token. The default is 256.
        split:
          description: 'How text is cut into pieces: a name, or your own regular expression as `{pattern}`.
            Unless you choose, `o200k` for `byte_bpe` and with `byte_fallback`, and else `words`. `unigram`
            and `wordpiece` have their own.'
          anyOf:
          - type: string
            enum:
            - gpt2
            - cl100k
            - llama3
            - qwen2
            - o200k
            - words
            - none
          - $ref: '#/components/schemas/SplitPattern'
        split_digits:
          type: boolean
          description: Make each digit a piece of its own.
        digit_groups:
          description: Cut numbers into groups of digits, from the left or the right.
          $ref: '#/components/schemas/DigitGroups'
        normalize:
          type: string
          enum:
          - none
          - nfc
          - nfkc
          description: A Unicode normal form. The default is `none`.
        lowercase:
          type: boolean
          description: Lowercase text before it is split.
        end_of_word:
          type: boolean
          description: In `char_bpe`, mark the last character of a word with `</w>`.
        byte_fallback:
          type: boolean
          description: In `char_bpe`, spell an unseen character in bytes. In `unigram` it is the default.
        whole_characters:
          type: boolean
          description: Let no token join part of one character to another character.
        marks_in_words:
          type: boolean
          description: Change the split of `base` to keep combining marks, such as Hindi's vowels, in
            words.
        superwords_from:
          type: integer
          minimum: 1
          description: The size from which merges may join words.
        superword_max_words:
          type: integer
          minimum: 1
          description: With `superwords_from`, the most words in a token. The default is 4.
        special_tokens:
          type: array
          description: Tokens whose text is a boundary, and is not trained on.
          items:
            type: string
        added_tokens:
          type: array
          description: Tokens that always match and are not special, so decoding never skips them.
          items:
            type: string
        special_tokens_first:
          type: boolean
          description: Number special tokens from 0, so that they keep their ids at any size.
        bos_token:
          type: string
          minLength: 1
          description: The special token that starts a text.
        eos_token:
          type: string
          minLength: 1
          description: The special token that ends a text.
        pad_token:
          type: string
          minLength: 1
          description: The special token that pads a batch.
        add_bos:
          type: boolean
          description: Whether `add_special` and exports put BOS before a text. The default is true.
        add_eos:
          type: boolean
          description: Whether `add_special` and exports put EOS after a text.
        chat_template:
          type: string
          description: A Jinja template, as transformers reads it.
        deduplicate:
          type: boolean
          description: Count identical documents once.
        language_temperature:
          type: number
          minimum: 0.1
          maximum: 1000.0
          description: Above 1, it evens out the languages in the mix. The default is 1.
        prune_to:
          type: integer
          minimum: 1
          description: Remove the tokens of `base` that the text needs least, down to this size.
        documents:
          type: array
          items: {}
          description: Each a text, or `{text, language}`.
        base:
          type: string
          description: A vocabulary to extend or prune. The ledger then holds only the new merges.
        probe:
          type: string
          description: A text to encode with the result.
      required:
      - documents
      additionalProperties: false
    LedgerRow:
      type: object
      properties:
        rank:
          type: integer
          description: From 1.
        left:
          $ref: '#/components/schemas/Token'
        right:
          $ref: '#/components/schemas/Token'
        token:
          $ref: '#/components/schemas/Token'
        pair_count:
          type:
          - integer
          - 'null'
          description: How often the pair stood, overlaps included.
        replacements:
          type:
          - integer
          - 'null'
        corpus_tokens:
          type:
          - integer
          - 'null'
          description: After the merge.
        vocab_size:
          type:
          - integer
          - 'null'
          description: After the merge.
        bytes_per_token:
          type:
          - number
          - 'null'
          description: After the merge.
        language:
          type:
          - string
          - 'null'
          description: Whose turn it was, under the parity objective.
        superword:
          type: boolean
          description: Whether it was learned after `superwords_from`, when words could join.
      required:
      - bytes_per_token
      - corpus_tokens
      - language
      - left
      - pair_count
      - rank
      - replacements
      - right
      - superword
      - token
      - vocab_size
      additionalProperties: false
    Provenance:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
      required:
      - digest
      - vocabulary
      additionalProperties: false
    BeforeMerges:
      type: object
      properties:
        corpus_tokens:
          type: integer
        vocab_size:
          type: integer
        bytes_per_token:
          type:
          - number
          - 'null'
      required:
      - bytes_per_token
      - corpus_tokens
      - vocab_size
      additionalProperties: false
    SplitText:
      type: object
      properties:
        pieces:
          type: array
          items:
            $ref: '#/components/schemas/Piece'
      required:
      - pieces
      additionalProperties: false
    PlacedToken:
      type: object
      properties:
        id:
          type: integer
        text:
          type: string
          description: Bytes that are not whole UTF-8 show as `\xNN`.
        hex:
          type: string
          description: The exact bytes.
        start:
          type: integer
          description: 'In the text as sent: in code points, or as `offsets` says.'
        end:
          type: integer
          description: Excluded.
      required:
      - end
      - hex
      - id
      - start
      - text
      additionalProperties: false
    TrainingPreview:
      type: object
      properties:
        merges:
          type: array
          items:
            $ref: '#/components/schemas/LedgerRow'
        stop_reason:
          type:
          - string
          - 'null'
        size:
          type: integer
        base:
          anyOf:
          - $ref: '#/components/schemas/Provenance'
          - type: 'null'
        initial:
          $ref: '#/components/schemas/BeforeMerges'
        documents:
          type: array
          description: 'As counted: with no special tokens, and once if deduplicated.'
          items:
            $ref: '#/components/schemas/SplitText'
        probe:
          anyOf:
          - $ref: '#/components/schemas/SplitText'
          - type: 'null'
        tokens:
          type: array
          description: The probe's.
          items:
            $ref: '#/components/schemas/PlacedToken'
      required:
      - base
      - documents
      - initial
      - merges
      - probe
      - size
      - stop_reason
      - tokens
      additionalProperties: false
    BigramModelRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        name:
          type: string
          pattern: ^(?!.*(?:\.\.|--|\.git$))[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?$
        corpus:
          type: string
      required:
      - corpus
      - name
      - vocabulary
      additionalProperties: false
    Progress:
      type: object
      properties:
        phase:
          type:
          - string
          - 'null'
        done:
          type: integer
        total:
          type:
          - integer
          - 'null'
      required:
      - done
      - phase
      - total
      additionalProperties: false
    JobError:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
        parameters:
          type: object
          description: The facts that `detail` states.
          additionalProperties: {}
      required:
      - code
      - detail
      additionalProperties: false
    Job:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        id:
          type: string
        kind:
          type: string
        name:
          type:
          - string
          - 'null'
          description: Of what the job makes.
        request:
          type: object
          description: As sent, with inline documents as their corpus's name.
          additionalProperties: {}
        state:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          $ref: '#/components/schemas/Progress'
        attempts:
          type: integer
          description: How often a worker has claimed it.
        result:
          type:
          - object
          - 'null'
          description: Once it has succeeded. A training's holds `vocabulary`, `digest` and any `warnings`.
            An evaluation's quotes its corpus, so it is null for a reader.
          additionalProperties: {}
        error:
          anyOf:
          - $ref: '#/components/schemas/JobError'
          - type: 'null'
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - attempts
      - created_at
      - created_by
      - error
      - finished_at
      - id
      - kind
      - name
      - progress
      - request
      - result
      - started_at
      - state
      additionalProperties: false
    BigramModel:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        targets:
          type: integer
          description: Every id in use, and the end marker.
        pairs:
          type: integer
          description: Distinct pairs, which are all that is stored.
        observations:
          type: integer
          description: The corpus's tokens, and an end marker for each document.
        name:
          type: string
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        corpus:
          type: string
        corpus_digest:
          type: string
        job:
          type:
          - string
          - 'null'
      required:
      - corpus
      - corpus_digest
      - created_at
      - created_by
      - digest
      - job
      - name
      - observations
      - pairs
      - targets
      - vocabulary
      additionalProperties: false
    BigramModelPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/BigramModel'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    PredictRequest:
      type: object
      properties:
        prefix:
          type: string
          default: ''
          description: Only its last token counts. Empty, it is a document's start.
        top:
          type: integer
          default: 5
          minimum: 1
      additionalProperties: false
    NextToken:
      type: object
      properties:
        id:
          type:
          - integer
          - 'null'
          description: Null for the end marker.
        text:
          type: string
        hex:
          type: string
        count:
          type: integer
          description: How often it followed the context.
        probability:
          type: number
          description: (count + 1) / (observations + targets)
      required:
      - count
      - hex
      - id
      - probability
      - text
      additionalProperties: false
    Forecast:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        context:
          description: The prefix's last token.
          anyOf:
          - $ref: '#/components/schemas/Token'
          - type: 'null'
        observations:
          type: integer
          description: How often anything followed the context.
        targets:
          type: integer
          description: Every id in use, and the end marker.
        predictions:
          type: array
          items:
            $ref: '#/components/schemas/NextToken'
        remaining_probability:
          type: number
          description: Of all the targets that are not listed.
      required:
      - context
      - digest
      - observations
      - predictions
      - remaining_probability
      - targets
      - vocabulary
      additionalProperties: false
    AuditEntry:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        action:
          type: string
          enum:
          - corpus.create
          - corpus.delete
          - vocabulary.create
          - vocabulary.delete
          - alias.move
          - alias.delete
          - dataset.create
          - dataset.delete
          - bigram_model.create
          - bigram_model.delete
          - job.create
          - job.cancel
          - model.put
          - model.delete
          - key.create
          - key.update
          - key.revoke
        object:
          type: string
          description: A name, `name@3`, `name@alias` or a job's id.
      required:
      - action
      - created_at
      - created_by
      - object
      additionalProperties: false
    AuditEntryPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/AuditEntry'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    LlamaTokenizeRequest:
      type: object
      properties:
        content:
          description: A text, or a list of texts and ids.
          anyOf:
          - type: string
          - type: array
            items:
              anyOf:
              - type: string
              - type: integer
                minimum: 0
        add_special:
          type: boolean
          default: false
        parse_special:
          type: boolean
          default: true
        with_pieces:
          type: boolean
          default: false
    LlamaPiece:
      type: object
      properties:
        id:
          type: integer
        piece:
          description: A list of bytes, if they are not UTF-8.
          anyOf:
          - type: string
          - type: array
            items:
              type: integer
      required:
      - id
      - piece
      additionalProperties: false
    LlamaTokens:
      type: object
      properties:
        tokens:
          type: array
          items:
            anyOf:
            - type: integer
            - $ref: '#/components/schemas/LlamaPiece'
      required:
      - tokens
      additionalProperties: false
    LlamaDetokenizeRequest:
      type: object
      properties:
        tokens:
          type: array
          items:
            type: integer
            minimum: 0
    LlamaContent:
      type: object
      properties:
        content:
          type: string
      required:
      - content
      additionalProperties: false
    Notice:
      type: object
      properties:
        code:
          type: string
        detail:
          type: string
      required:
      - code
      - detail
      additionalProperties: false
    InputTokens:
      type: object
      properties:
        basis:
          type: string
          enum:
          - exact
          - estimated
        low:
          type: integer
        high:
          type:
          - integer
          - 'null'
          description: Null if anything is uncounted.
        uncounted:
          type: array
          description: JSON Pointers to what only the provider can count.
          items:
            type: string
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        object:
          type: string
          description: For OpenAI's clients.
        input_tokens:
          type: integer
      required:
      - basis
      - high
      - input_tokens
      - low
      - uncounted
      - warnings
      additionalProperties: false
    TotalTokens:
      type: object
      properties:
        basis:
          type: string
          enum:
          - exact
          - estimated
        low:
          type: integer
        high:
          type:
          - integer
          - 'null'
          description: Null if anything is uncounted.
        uncounted:
          type: array
          description: JSON Pointers to what only the provider can count.
          items:
            type: string
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        totalTokens:
          type: integer
      required:
      - basis
      - high
      - low
      - totalTokens
      - uncounted
      - warnings
      additionalProperties: false
    TeiTokenizeRequest:
      type: object
      properties:
        inputs:
          description: A text, or a batch of them.
          anyOf:
          - type: string
          - type: array
            items:
              type: string
        add_special_tokens:
          type: boolean
          default: true
        prompt_name:
          type: string
          description: 'Refused: a vocabulary holds no Sentence Transformers prompts.'
      required:
      - inputs
    TeiToken:
      type: object
      properties:
        id:
          type: integer
        text:
          type: string
        special:
          type: boolean
        start:
          type:
          - integer
          - 'null'
          description: In bytes of UTF-8. Null if `special`.
        stop:
          type:
          - integer
          - 'null'
      required:
      - id
      - special
      - start
      - stop
      - text
      additionalProperties: false
    TeiDecodeRequest:
      type: object
      properties:
        ids:
          type: array
          description: Ids, or a batch of them.
          items:
            anyOf:
            - type: integer
              minimum: 0
            - type: array
              items:
                type: integer
                minimum: 0
        skip_special_tokens:
          type: boolean
          default: true
      required:
      - ids
    VllmTokenizeRequest:
      type: object
      properties:
        model:
          description: If it names a known model, that decides `max_model_len`.
        prompt:
          type: string
        messages:
          type: array
          items:
            type: object
            properties:
              role:
                type: string
              content: {}
            additionalProperties: {}
        add_special_tokens:
          type: boolean
          description: By default true for `prompt`, and false for `messages`.
        return_token_strs:
          type: boolean
          default: false
        add_generation_prompt:
          type: boolean
          default: true
        continue_final_message:
          type: boolean
          default: false
        tools:
          type: array
          items:
            type: object
            additionalProperties: {}
        chat_template_kwargs:
          type: object
          additionalProperties: {}
        chat_template:
          type: string
          description: Refused, as vLLM refuses it by default.
    VllmTokens:
      type: object
      properties:
        count:
          type: integer
        max_model_len:
          type: integer
          description: The context window, or 2147483647 if that is not known.
        tokens:
          type: array
          items:
            type: integer
        token_strs:
          type:
          - array
          - 'null'
          description: As `convert_ids_to_tokens` spells them.
          items:
            type: string
      required:
      - count
      - max_model_len
      - token_strs
      - tokens
      additionalProperties: false
    VllmDetokenizeRequest:
      type: object
      properties:
        tokens:
          type: array
          items:
            type: integer
            minimum: 0
      required:
      - tokens
    VllmPrompt:
      type: object
      properties:
        prompt:
          type: string
      required:
      - prompt
      additionalProperties: false
    VllmChatTemplate:
      type: object
      properties:
        name:
          type: string
        template:
          type: string
      required:
      - name
      - template
      additionalProperties: false
    VllmTokenizerInfo:
      type: object
      properties:
        tokenizer_class:
          type: string
        name_or_path:
          type: string
          description: The version that answered, as `name@3`.
        bos_token:
          type: string
        eos_token:
          type: string
        unk_token:
          type: string
        sep_token:
          type: string
        pad_token:
          type: string
        cls_token:
          type: string
        mask_token:
          type: string
        chat_template:
          anyOf:
          - type: string
          - type: array
            items:
              $ref: '#/components/schemas/VllmChatTemplate'
      required:
      - name_or_path
      - tokenizer_class
      additionalProperties: false
    CorpusRequest:
      type: object
      properties:
        language:
          type: string
          description: The language of each document that names none.
        document_per:
          type: string
          enum:
          - file
          - line
          - paragraph
          description: What counts as a document in plain text. The file, by default.
        format:
          type: string
          enum:
          - text
          - jsonl
          - json
          - csv
          - tsv
          - xlsx
          - parquet
          description: The files' format, whatever their names and media types.
        charset:
          type: string
          description: The files' encoding. UTF-8 by default.
        field:
          type: string
          description: The key, path (`meta.body`) or column that holds the text. By default it is `text`,
            or else the record's chat.
        name:
          type: string
          pattern: ^(?!.*(?:\.\.|--|\.git$))[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?$
        documents:
          type: array
          items: {}
          description: Each a text, or `{text, language}`.
        chats:
          type: array
          description: Records such as `{messages, tools}`.
          items:
            type: object
            additionalProperties: {}
        parallel:
          type: object
          description: The same sentences by language, in the same order.
          additionalProperties:
            type: array
            items:
              type: string
        source:
          type: string
          description: 'Links files where they lie: a `file://` or `s3://` pattern under one of TOKENRY_STORAGE_PREFIXES.
            `document_per`, `format`, `field` and `charset` go with it.'
      required:
      - name
      additionalProperties: false
    Corpus:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        name:
          type: string
        digest:
          type: string
        kind:
          type: string
          enum:
          - text
          - chats
        document_count:
          type: integer
        bytes:
          type: integer
          description: Of its text, or of its chats' JSON, as UTF-8.
        languages:
          type: array
          items:
            type: string
        parallel:
          type: boolean
        source:
          type:
          - string
          - 'null'
          description: The pattern of a linked corpus's files.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - bytes
      - created_at
      - created_by
      - digest
      - document_count
      - kind
      - languages
      - name
      - parallel
      - source
      - warnings
      additionalProperties: false
    CorpusPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Corpus'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    Document:
      type: object
      properties:
        index:
          type: integer
          description: From 0.
        language:
          type:
          - string
          - 'null'
        text:
          type: string
          description: For a chat, the JSON of its `messages` and `tools`.
        truncated:
          type: boolean
          description: Whether `text` is only the start of a very long document.
      required:
      - index
      - language
      - text
      - truncated
      additionalProperties: false
    DocumentPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Document'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    LinkedFile:
      type: object
      properties:
        url:
          type: string
        size:
          type: integer
          description: In bytes, as it lies.
        sha256:
          type: string
        document_count:
          type: integer
      required:
      - document_count
      - sha256
      - size
      - url
      additionalProperties: false
    LinkedFilePage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/LinkedFile'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    GivenPrice:
      type: object
      properties:
        input_per_million:
          description: For a million input tokens.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
        output_per_million:
          description: Needed if there are output tokens.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
        cached_per_million:
          description: The input's by default.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
        cache_write_per_million:
          description: The input's by default.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
        currency:
          type: string
          default: USD
          minLength: 1
          maxLength: 200
          description: 'Only a label for these rates: nothing is converted.'
      required:
      - input_per_million
      additionalProperties: false
    EstimateRequest:
      type: object
      properties:
        translations:
          type: object
          minLength: 1
          maxLength: 1000
          description: One request's text in each language, the reference included.
          additionalProperties:
            type: string
            minLength: 1
        text:
          type: string
          description: One request in the reference language.
        input_tokens:
          type: integer
          minimum: 0
          maximum: 1000000000
          description: In place of `text`.
        language:
          type: string
          default: en
          description: The reference.
        languages:
          type: array
          maxItems: 1000
          description: Which to estimate, in order. All by default.
          items:
            type: string
        corpus:
          type: string
          description: The parallel corpus that gives the premiums. By default `flores200`, the built-in
            measurements, or `starter` for a vocabulary that they do not cover.
        output_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: Of a request, in the reference language.
        cached_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The part of the input that is read from a cache.
        cache_write_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The part of it that is written to a cache.
        fixed_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: Further input that is the same in every language.
        fixed_cached_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The cached part of `fixed_tokens`.
        fixed_cache_write_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The part of it that is written.
        requests:
          default: 1
          description: In each language, or by language. A language that a mix leaves out has none.
          anyOf:
          - type: number
            minimum: 0.0
          - type: object
            minLength: 1
            maxLength: 1000
            additionalProperties:
              type: number
              minimum: 0.0
        provider:
          type: string
          minLength: 1
          maxLength: 256
          description: Who sells the model. By default, the one in its name, or its maker.
        processing:
          type: string
          enum:
          - standard
          - batch
          description: Which of the model's rates apply.
        date:
          type: string
          format: date
          description: Of the model's price. Today by default.
        context_window:
          type: integer
          minimum: 1
          description: The model's by default.
        model:
          type: string
          minLength: 1
          maxLength: 256
          description: Also as gateways spell it. See /models.
        vocabulary:
          type: string
          description: A stored one, in place of the model's own.
        family:
          type: string
          enum:
          - o200k_base
          - cl100k_base
          - p50k_base
          - r50k_base
          - claude3
          - claude4_7
          - gemma3
          - llama3
          - qwen3
          - deepseek_v3
          - tekken
          - mistral_v1
          description: The one to assume, in place of the model's.
        price:
          $ref: '#/components/schemas/GivenPrice'
      additionalProperties: false
    PriceTier:
      type: object
      properties:
        input_per_million:
          type:
          - string
          - 'null'
          description: Null only for a registry's model with no price.
        output_per_million:
          type:
          - string
          - 'null'
        cached_per_million:
          type:
          - string
          - 'null'
        cache_write_per_million:
          type:
          - string
          - 'null'
        above_input_tokens:
          type: integer
          description: A request with more input than this pays these rates for all.
      required:
      - above_input_tokens
      - cache_write_per_million
      - cached_per_million
      - input_per_million
      - output_per_million
      additionalProperties: false
    Price:
      type: object
      properties:
        input_per_million:
          type:
          - string
          - 'null'
          description: Null only for a registry's model with no price.
        output_per_million:
          type:
          - string
          - 'null'
        cached_per_million:
          type:
          - string
          - 'null'
        cache_write_per_million:
          type:
          - string
          - 'null'
        currency:
          type: string
        per_request:
          type:
          - string
          - 'null'
          description: A fee on top of the tokens.
        tiers:
          type: array
          items:
            $ref: '#/components/schemas/PriceTier'
        model:
          type: string
          description: The model that was matched.
        provider:
          type: string
        processing:
          type: string
          enum:
          - standard
          - batch
          description: Which rates these are.
        date:
          type: string
          description: The day whose rates these are.
        source:
          type: string
          description: '`genai-prices` or `registry`.'
        version:
          type: string
          description: Of genai-prices, whose data has no date.
      required:
      - cache_write_per_million
      - cached_per_million
      - currency
      - input_per_million
      - output_per_million
      - per_request
      - tiers
      additionalProperties: false
    LanguageCost:
      type: object
      properties:
        language:
          type: string
          description: As stored.
        name:
          type: string
        basis:
          type: string
          enum:
          - measured
          - projected
          - assumed
          description: '`assumed` where the counts rest on a vocabulary that is not known.'
        input_tokens:
          type: integer
          description: With the fixed ones.
        cached_tokens:
          type: integer
          description: A part of the input.
        output_tokens:
          type: integer
        cache_write_tokens:
          type: integer
          description: A part of the input.
        premium:
          type: number
          description: Its tokens over the reference's, for the same sentences.
        premium_interval:
          type:
          - array
          - 'null'
          description: 95%, by bootstrap, or all that an assumed one could be. Null for a single sentence.
          items:
            type: number
        sentences:
          type: integer
          description: How many the premium rests on.
        attention_ratio:
          type: number
          description: The premium, squared.
        context_share:
          type:
          - number
          - 'null'
          description: Input and output over the context window.
        fits:
          type:
          - boolean
          - 'null'
          description: Within the window and the cap on input. Null if that is not known.
        requests:
          type: number
        cost_per_request:
          type:
          - string
          - 'null'
        cost:
          type:
          - string
          - 'null'
        cost_interval:
          type:
          - array
          - 'null'
          description: The least and the most that `cost` could be.
          items:
            type: string
      required:
      - attention_ratio
      - basis
      - cache_write_tokens
      - cached_tokens
      - context_share
      - cost
      - cost_interval
      - cost_per_request
      - fits
      - input_tokens
      - language
      - name
      - output_tokens
      - premium
      - premium_interval
      - requests
      - sentences
      additionalProperties: false
    CostEstimate:
      type: object
      properties:
        vocabulary:
          type:
          - string
          - 'null'
          description: The stored version that was used, as `name@3`.
        digest:
          type:
          - string
          - 'null'
        family:
          type:
          - string
          - 'null'
          description: The vocabulary family, where that is known or was stated.
        counter:
          type:
          - string
          - 'null'
          description: The library that counted text for Claude.
        corpus:
          type:
          - string
          - 'null'
          description: Null for `translations`.
        corpus_digest:
          type:
          - string
          - 'null'
        price:
          anyOf:
          - $ref: '#/components/schemas/Price'
          - type: 'null'
        context_window:
          type:
          - integer
          - 'null'
        max_input_tokens:
          type:
          - integer
          - 'null'
          description: The provider's cap on the input alone.
        languages:
          type: array
          items:
            $ref: '#/components/schemas/LanguageCost'
        total_cost:
          type:
          - string
          - 'null'
        total_cost_interval:
          type:
          - array
          - 'null'
          description: The sums of the languages' intervals.
          items:
            type: string
        gini:
          type: number
          description: 'Of the premiums: 0 when every language takes the same tokens.'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - context_window
      - corpus
      - corpus_digest
      - counter
      - digest
      - family
      - gini
      - languages
      - max_input_tokens
      - price
      - total_cost
      - total_cost_interval
      - vocabulary
      - warnings
      additionalProperties: false
    CostComparisonRequest:
      type: object
      properties:
        translations:
          type: object
          minLength: 1
          maxLength: 1000
          description: One request's text in each language, the reference included.
          additionalProperties:
            type: string
            minLength: 1
        text:
          type: string
          description: One request in the reference language.
        input_tokens:
          type: integer
          minimum: 0
          maximum: 1000000000
          description: In place of `text`.
        language:
          type: string
          default: en
          description: The reference.
        languages:
          type: array
          maxItems: 1000
          description: Which to estimate, in order. All by default.
          items:
            type: string
        corpus:
          type: string
          description: The parallel corpus that gives the premiums. By default `flores200`, the built-in
            measurements, or `starter` for a vocabulary that they do not cover.
        output_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: Of a request, in the reference language.
        cached_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The part of the input that is read from a cache.
        cache_write_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The part of it that is written to a cache.
        fixed_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: Further input that is the same in every language.
        fixed_cached_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The cached part of `fixed_tokens`.
        fixed_cache_write_tokens:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000
          description: The part of it that is written.
        requests:
          default: 1
          description: In each language, or by language. A language that a mix leaves out has none.
          anyOf:
          - type: number
            minimum: 0.0
          - type: object
            minLength: 1
            maxLength: 1000
            additionalProperties:
              type: number
              minimum: 0.0
        provider:
          type: string
          minLength: 1
          maxLength: 256
          description: Who sells the model. By default, the one in its name, or its maker.
        processing:
          type: string
          enum:
          - standard
          - batch
          description: Which of the model's rates apply.
        date:
          type: string
          format: date
          description: Of the model's price. Today by default.
        context_window:
          type: integer
          minimum: 1
          description: The model's by default.
        models:
          type: array
          minItems: 1
          maxItems: 20
          description: Token counts are in the first one's tokens. See /models.
          items:
            type: string
            minLength: 1
            maxLength: 256
        families:
          type: object
          maxLength: 20
          description: The vocabulary family to assume, for any of `models`.
          additionalProperties:
            type: string
            enum:
            - o200k_base
            - cl100k_base
            - p50k_base
            - r50k_base
            - claude3
            - claude4_7
            - gemma3
            - llama3
            - qwen3
            - deepseek_v3
            - tekken
            - mistral_v1
      required:
      - models
      additionalProperties: false
    ComparedEstimate:
      type: object
      properties:
        vocabulary:
          type:
          - string
          - 'null'
          description: The stored version that was used, as `name@3`.
        digest:
          type:
          - string
          - 'null'
        family:
          type:
          - string
          - 'null'
          description: The vocabulary family, where that is known or was stated.
        counter:
          type:
          - string
          - 'null'
          description: The library that counted text for Claude.
        corpus:
          type:
          - string
          - 'null'
          description: Null for `translations`.
        corpus_digest:
          type:
          - string
          - 'null'
        price:
          anyOf:
          - $ref: '#/components/schemas/Price'
          - type: 'null'
        context_window:
          type:
          - integer
          - 'null'
        max_input_tokens:
          type:
          - integer
          - 'null'
          description: The provider's cap on the input alone.
        languages:
          type: array
          items:
            $ref: '#/components/schemas/LanguageCost'
        total_cost:
          type:
          - string
          - 'null'
        total_cost_interval:
          type:
          - array
          - 'null'
          description: The sums of the languages' intervals.
          items:
            type: string
        gini:
          type: number
          description: 'Of the premiums: 0 when every language takes the same tokens.'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        model:
          type: string
          description: As it was asked for.
        token_ratio:
          type: number
          description: Its tokens over the first model's, in the reference language.
      required:
      - context_window
      - corpus
      - corpus_digest
      - counter
      - digest
      - family
      - gini
      - languages
      - max_input_tokens
      - model
      - price
      - token_ratio
      - total_cost
      - total_cost_interval
      - vocabulary
      - warnings
      additionalProperties: false
    CostComparison:
      type: object
      properties:
        estimates:
          type: array
          items:
            $ref: '#/components/schemas/ComparedEstimate'
        cheapest:
          type: object
          description: By language, among the models that the request may fit. Null where the ranges overlap,
            or the cheapest is not known to fit.
          additionalProperties:
            type:
            - string
            - 'null'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - cheapest
      - estimates
      - warnings
      additionalProperties: false
    CostGroup:
      type: object
      properties:
        keys:
          type: object
          description: A value for each of `group_by`, as text. Null where the records have none.
          additionalProperties:
            type:
            - string
            - 'null'
        requests:
          type: integer
        input_tokens:
          type: integer
          description: With those read from and written to a cache.
        cached_tokens:
          type: integer
        cache_write_tokens:
          type: integer
        output_tokens:
          type: integer
          description: With those of reasoning.
        cost:
          type: string
      required:
      - cache_write_tokens
      - cached_tokens
      - cost
      - input_tokens
      - keys
      - output_tokens
      - requests
      additionalProperties: false
    UnpricedRecords:
      type: object
      properties:
        keys:
          type: object
          description: A value for each of `group_by`, as text. Null where the records have none.
          additionalProperties:
            type:
            - string
            - 'null'
        model:
          type:
          - string
          - 'null'
        code:
          type: string
          description: The kind of reason, for programs.
        reason:
          type: string
          description: That of the first of these records.
        requests:
          type: integer
          description: The number of records.
        first_line:
          type: integer
        file:
          type: string
          description: The file that `first_line` is in, as messages name it.
      required:
      - code
      - file
      - first_line
      - keys
      - model
      - reason
      - requests
      additionalProperties: false
    CostReport:
      type: object
      properties:
        groups:
          type: array
          items:
            $ref: '#/components/schemas/CostGroup'
        total_cost:
          type: string
          description: Of the records that were priced.
        stated_cost:
          type:
          - string
          - 'null'
          description: The sum of the log's own costs, where it has them.
        currency:
          type: string
        requests:
          type: integer
          description: Those that were priced.
        repeats:
          type: integer
          description: The lines that repeated a response, which is counted once.
        unpriced:
          type: array
          items:
            $ref: '#/components/schemas/UnpricedRecords'
        source:
          type: string
          description: Of the published prices.
        version:
          type: string
          description: Of the source.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - currency
      - groups
      - repeats
      - requests
      - source
      - stated_cost
      - total_cost
      - unpriced
      - version
      - warnings
      additionalProperties: false
    TruncateRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        max_tokens:
          type: integer
          minimum: 1
        parse_special:
          type: boolean
          default: false
          description: Read the text of a special token as that token.
        add_special:
          type: boolean
          default: true
          description: Leave room for the vocabulary's BOS and EOS.
        keep:
          type: string
          default: start
          enum:
          - start
          - end
        text:
          type: string
      required:
      - max_tokens
      - text
      - vocabulary
      additionalProperties: false
    Truncated:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        text:
          type: string
          description: The part that was kept.
        count:
          type: integer
          description: What `text` encodes to by itself, with BOS and EOS unless `add_special` is false.
        truncated:
          type: boolean
      required:
      - count
      - digest
      - text
      - truncated
      - vocabulary
      additionalProperties: false
    ChunkRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        max_tokens:
          type: integer
          minimum: 1
        parse_special:
          type: boolean
          default: false
          description: Read the text of a special token as that token.
        add_special:
          type: boolean
          default: true
          description: Leave room for the vocabulary's BOS and EOS.
        overlap:
          type: integer
          default: 0
          minimum: 0
          description: The most tokens that a chunk repeats of the one before.
        structure:
          type: string
          default: text
          enum:
          - text
          - markdown
          - code
          description: How to read the text.
        language:
          type: string
          enum:
          - python
          - javascript
          - typescript
          - tsx
          - go
          - rust
          - java
          - c
          - cpp
          description: Required for `code`, and only for it.
        offsets:
          type: string
          default: code_points
          enum:
          - code_points
          - utf16
          - bytes
          description: 'What `start` and `end` count: `utf16` for JavaScript, `bytes` for Go or Rust.'
        text:
          type: string
        texts:
          type: array
          description: A batch, in place of `text`.
          items:
            type: string
      required:
      - max_tokens
      - vocabulary
      additionalProperties: false
    Chunk:
      type: object
      properties:
        text:
          type: string
        start:
          type: integer
          description: 'In the text as sent: in code points, or as `offsets` says.'
        end:
          type: integer
          description: Excluded.
        count:
          type: integer
          description: What `text` encodes to by itself, with BOS and EOS unless `add_special` is false.
        path:
          type: array
          description: 'For `markdown` and `code`: its headings or definitions, outermost first.'
          items:
            type: string
      required:
      - count
      - end
      - start
      - text
      additionalProperties: false
    ChunkedText:
      type: object
      properties:
        chunks:
          type: array
          items:
            $ref: '#/components/schemas/Chunk'
      required:
      - chunks
      additionalProperties: false
    ChunksAnswer:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        chunks:
          type: array
          items:
            $ref: '#/components/schemas/Chunk'
        results:
          type: array
          description: For `texts`.
          items:
            $ref: '#/components/schemas/ChunkedText'
      required:
      - digest
      - vocabulary
      additionalProperties: false
    DatasetRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        name:
          type: string
          pattern: ^(?!.*(?:\.\.|--|\.git$))[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?$
        corpora:
          type: array
          minItems: 1
          maxItems: 1000
          description: Names, in the order to write.
          items:
            type: string
        format:
          type: string
          enum:
          - megatron
          - llmc
          - npy
          - parquet
          description: Required for text. Chats and packed rows are always `parquet`.
        separator:
          type: string
          description: The special token that follows each document, or in `llmc` precedes it. By default
            the end-of-text token, or else EOS; `""` for none.
        add_bos:
          type: boolean
          description: Start each document with BOS. By default, if the vocabulary adds it.
        max_tokens:
          type: integer
          minimum: 1
          description: Leave out longer documents or chats. None is ever cut.
        pack_to:
          type: integer
          minimum: 1
          maximum: 16777216
          description: Join whole documents or chats into rows of at most this many tokens.
        on_error:
          type: string
          default: fail
          enum:
          - fail
          - skip
          description: What to do about a document or chat that cannot be encoded.
        tokens_per_file:
          type: integer
          minimum: 1
          maximum: 1000000000
          description: An upper bound. Files end between documents, and a longer document gets its own.
        validation_share:
          type: number
          default: 0.0
          minimum: 0.0
          maximum: 1.0
          description: Of the documents, chosen by their hashes, such as 0.01.
        destination:
          type: string
          description: A folder under TOKENRY_STORAGE_PREFIXES. Without it, the files go into the database.
      required:
      - corpora
      - name
      - vocabulary
      additionalProperties: false
    DatasetCorpus:
      type: object
      properties:
        name:
          type: string
        digest:
          type: string
      required:
      - digest
      - name
      additionalProperties: false
    Lengths:
      type: object
      properties:
        median:
          type: integer
        p90:
          type: integer
        p99:
          type: integer
        max:
          type: integer
      required:
      - max
      - median
      - p90
      - p99
      additionalProperties: false
    LeftOut:
      type: object
      properties:
        reason:
          type: string
          description: '`too_long`, or the code of the error that was skipped.'
        count:
          type: integer
        first_document:
          type: integer
          description: Its index from 0, through all the corpora in their order.
      required:
      - count
      - first_document
      - reason
      additionalProperties: false
    Dataset:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        corpora:
          type: array
          items:
            $ref: '#/components/schemas/DatasetCorpus'
        kind:
          type: string
          enum:
          - text
          - chats
        format:
          type: string
          enum:
          - megatron
          - llmc
          - npy
          - parquet
        dtype:
          type: string
          enum:
          - uint16
          - int32
          - uint32
        separator:
          type: string
        add_bos:
          type: boolean
        max_tokens:
          type: integer
        pack_to:
          type: integer
        on_error:
          type: string
          enum:
          - fail
          - skip
        tokens_per_file:
          type:
          - integer
          - 'null'
        validation_share:
          type: number
        documents:
          type: integer
          description: Or chats. Those that were left out do not count.
        tokens:
          type: integer
          description: With separators and BOS.
        trained_tokens:
          type: integer
          description: 'For chats: the labels that are not -100.'
        rows:
          type: integer
          description: With `pack_to`.
        lengths:
          $ref: '#/components/schemas/Lengths'
        left_out:
          type: array
          items:
            $ref: '#/components/schemas/LeftOut'
        bytes:
          type: integer
          description: Of all its files.
        file_count:
          type: integer
        name:
          type: string
        destination:
          type:
          - string
          - 'null'
        job:
          type: string
      required:
      - add_bos
      - bytes
      - corpora
      - created_at
      - created_by
      - destination
      - digest
      - documents
      - dtype
      - file_count
      - format
      - job
      - kind
      - left_out
      - name
      - on_error
      - separator
      - tokens
      - tokens_per_file
      - validation_share
      - vocabulary
      additionalProperties: false
    DatasetPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Dataset'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    DatasetFile:
      type: object
      properties:
        name:
          type: string
        split:
          type: string
          enum:
          - train
          - validation
        bytes:
          type: integer
        sha256:
          type: string
        documents:
          type: integer
          description: 0 for an index file.
        tokens:
          type: integer
          description: 0 for an index file.
      required:
      - bytes
      - documents
      - name
      - sha256
      - split
      - tokens
      additionalProperties: false
    Manifest:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        corpora:
          type: array
          items:
            $ref: '#/components/schemas/DatasetCorpus'
        kind:
          type: string
          enum:
          - text
          - chats
        format:
          type: string
          enum:
          - megatron
          - llmc
          - npy
          - parquet
        dtype:
          type: string
          enum:
          - uint16
          - int32
          - uint32
        separator:
          type: string
        add_bos:
          type: boolean
        max_tokens:
          type: integer
        pack_to:
          type: integer
        on_error:
          type: string
          enum:
          - fail
          - skip
        tokens_per_file:
          type:
          - integer
          - 'null'
        validation_share:
          type: number
        documents:
          type: integer
          description: Or chats. Those that were left out do not count.
        tokens:
          type: integer
          description: With separators and BOS.
        trained_tokens:
          type: integer
          description: 'For chats: the labels that are not -100.'
        rows:
          type: integer
          description: With `pack_to`.
        lengths:
          $ref: '#/components/schemas/Lengths'
        left_out:
          type: array
          items:
            $ref: '#/components/schemas/LeftOut'
        bytes:
          type: integer
          description: Of all its files.
        file_count:
          type: integer
        name:
          type: string
        destination:
          type:
          - string
          - 'null'
        job:
          type: string
        files:
          type: array
          items:
            $ref: '#/components/schemas/DatasetFile'
      required:
      - add_bos
      - bytes
      - corpora
      - created_at
      - created_by
      - destination
      - digest
      - documents
      - dtype
      - file_count
      - files
      - format
      - job
      - kind
      - left_out
      - name
      - on_error
      - separator
      - tokens
      - tokens_per_file
      - validation_share
      - vocabulary
      additionalProperties: false
    CompareRequest:
      type: object
      properties:
        vocabularies:
          type: array
          minItems: 1
          maxItems: 32
          items:
            type: string
            description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        min_coverage:
          type: number
          default: 0.995
          minimum: 0.0
          maximum: 1.0
          description: The coverage that a vocabulary needs to be recommended.
        text:
          type: string
        texts:
          type: array
          description: Encoded one by one, and measured together.
          items:
            type: string
        details:
          type: boolean
          default: false
          description: Add `renyi_efficiency`, `numbers` and the odd tokens.
      required:
      - vocabularies
      additionalProperties: false
    UnknownFragment:
      type: object
      properties:
        text:
          type: string
          description: As spelled in the text, up to 200 code points.
        count:
          type: integer
      required:
      - count
      - text
      additionalProperties: false
    NumberCuts:
      type: object
      properties:
        example:
          type: array
          description: The tokens of 1234567.
          items:
            type: string
        digit_groups:
          type:
          - object
          - 'null'
          description: '`{size, from}`, if no token spans two such groups. Otherwise null.'
          additionalProperties:
            anyOf:
            - type: integer
            - type: string
        whole_share:
          type:
          - number
          - 'null'
          description: The share of those groups that are one token.
      required:
      - digit_groups
      - example
      - whole_share
      additionalProperties: false
    Measures:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        token_count:
          type: integer
        word_count:
          type: integer
          description: 'By ICU''s word breaker: its segments that hold a letter or a number.'
        unknown_count:
          type: integer
        fertility:
          type:
          - number
          - 'null'
          description: Tokens per word.
        coverage:
          type:
          - number
          - 'null'
          description: The share of tokens that are not unknown.
        unknown_fragments:
          type: array
          items:
            $ref: '#/components/schemas/UnknownFragment'
        chars_per_token:
          type:
          - number
          - 'null'
        bytes_per_token:
          type:
          - number
          - 'null'
        attention_ratio:
          type:
          - number
          - 'null'
          description: (tokens / the fewest)²
        round_trip:
          type: boolean
          description: Whether decoding gives the text back exactly.
        changed_characters:
          type: integer
          description: Those that decoding drops or alters, as by lowering a case.
        renyi_efficiency:
          type:
          - number
          - 'null'
          description: Of order 2.5. It is 1 if every id is used equally often.
        crossing_share:
          type:
          - number
          - 'null'
          description: The share of the text's tokens that cross a character.
        crossing_token_count:
          type:
          - integer
          - 'null'
          description: Tokens that hold part of a character and some of another.
        crossing_tokens:
          type:
          - array
          - 'null'
          description: The first 20, by id.
          items:
            $ref: '#/components/schemas/Token'
        unreachable_token_count:
          type:
          - integer
          - 'null'
          description: Tokens that encoding never produces. It may miss some.
        unreachable_tokens:
          type:
          - array
          - 'null'
          description: The first 20, by id.
          items:
            $ref: '#/components/schemas/Token'
        numbers:
          anyOf:
          - $ref: '#/components/schemas/NumberCuts'
          - type: 'null'
      required:
      - attention_ratio
      - bytes_per_token
      - changed_characters
      - chars_per_token
      - coverage
      - crossing_share
      - crossing_token_count
      - crossing_tokens
      - digest
      - fertility
      - numbers
      - renyi_efficiency
      - round_trip
      - token_count
      - unknown_count
      - unknown_fragments
      - unreachable_token_count
      - unreachable_tokens
      - vocabulary
      - word_count
      additionalProperties: false
    Comparison:
      type: object
      properties:
        recommended:
          type:
          - string
          - 'null'
          description: Of those with enough coverage that change the text least, the one with the fewest
            tokens.
        tied:
          type: array
          description: In a tie, all that are equally good. `recommended` is the first.
          items:
            type: string
        reason:
          type: string
        results:
          type: array
          items:
            $ref: '#/components/schemas/Measures'
      required:
      - reason
      - recommended
      - results
      - tied
      additionalProperties: false
    EvaluationRequest:
      type: object
      properties:
        vocabularies:
          type: array
          minItems: 1
          maxItems: 32
          items:
            type: string
            description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        min_coverage:
          type: number
          default: 0.995
          minimum: 0.0
          maximum: 1.0
          description: The coverage that a vocabulary needs to be recommended.
        corpus:
          type: string
        corpora:
          type: array
          minItems: 1
          maxItems: 32
          description: In place of `corpus`. Measured together, and each apart.
          items:
            type: string
        sizes:
          type: array
          minItems: 1
          maxItems: 32
          description: Each version that was trained here is also cut down to these sizes, for its `curve`.
          items:
            type: integer
            minimum: 1
        bigram_models:
          type: array
          maxItems: 32
          description: Each gets its bits per byte, with its own vocabulary.
          items:
            type: string
        max_glitch_candidates:
          type: integer
          default: 100
          minimum: 0
          maximum: 10000
      required:
      - vocabularies
      additionalProperties: false
    TrainingCorpus:
      type: object
      properties:
        name:
          type: string
        digest:
          type: string
        weight:
          type: integer
        share:
          type: number
          description: Its part of the mix, if one was asked for.
      required:
      - digest
      - name
      - weight
      additionalProperties: false
    Version:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        name:
          type: string
        version:
          type: integer
        vocabulary:
          type: string
          description: The reference that pins it, as `name@3`.
        digest:
          type: string
        mode:
          type: string
        size:
          type: integer
          description: The highest id plus one.
        merge_count:
          type: integer
        special_tokens:
          type: object
          description: Ids by text.
          additionalProperties:
            type: integer
        aliases:
          type: array
          items:
            type: string
        options:
          type:
          - object
          - 'null'
          description: What it was trained with, defaults included.
          additionalProperties: {}
        corpora:
          type: array
          items:
            $ref: '#/components/schemas/TrainingCorpus'
        base:
          type:
          - string
          - 'null'
          description: The version that it was made from.
        job:
          type:
          - string
          - 'null'
          description: The id of the job that trained it.
        stop_reason:
          type:
          - string
          - 'null'
          description: '`vocab_size`, `max_merges`, `min_pair_count` or `prune_to`.'
        engine:
          type: string
          enum:
          - native
          - tokenizers
          description: What runs it now. An upgrade may make it `native`.
        engine_reason:
          type:
          - string
          - 'null'
          description: With `tokenizers`, the step that the kernel lacks.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - aliases
      - base
      - corpora
      - created_at
      - created_by
      - digest
      - engine
      - engine_reason
      - job
      - merge_count
      - mode
      - name
      - options
      - size
      - special_tokens
      - stop_reason
      - version
      - vocabulary
      - warnings
      additionalProperties: false
    TargetStatus:
      type: object
      properties:
        target:
          type: string
          enum:
          - transformers
          - tiktoken
          - sentencepiece
          - llama.cpp
        status:
          type: string
          enum:
          - same
          - differs
          - unsupported
          description: '`unsupported` if the program cannot hold the vocabulary, or may give other ids
            and no text is known to show it.'
        detail:
          type: string
        example:
          type: string
          description: With `differs`, a text that gets other ids there.
      required:
      - detail
      - status
      - target
      additionalProperties: false
    Portability:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        items:
          type: array
          items:
            $ref: '#/components/schemas/TargetStatus'
      required:
      - digest
      - items
      - vocabulary
      additionalProperties: false
    Health:
      type: object
      properties:
        status:
          type: string
          enum:
          - ok
      required:
      - status
      additionalProperties: false
    Readiness:
      type: object
      properties:
        status:
          type: string
          enum:
          - ok
        broker:
          type: string
          enum:
          - up
          - down
          description: While it is down, jobs are accepted and wait.
      required:
      - broker
      - status
      additionalProperties: false
    HubSibling:
      type: object
      properties:
        rfilename:
          type: string
        size:
          type: integer
        blobId:
          type: string
      required:
      - blobId
      - rfilename
      - size
      additionalProperties: false
    HubRepository:
      type: object
      properties:
        id:
          type: string
        author:
          type: string
        sha:
          type: string
        private:
          type: boolean
        tags:
          type: array
          items:
            type: string
        siblings:
          type: array
          items:
            $ref: '#/components/schemas/HubSibling'
      required:
      - author
      - id
      - private
      - sha
      - siblings
      - tags
      additionalProperties: false
    HubFile:
      type: object
      properties:
        type:
          type: string
        path:
          type: string
        size:
          type: integer
        oid:
          type: string
      required:
      - oid
      - path
      - size
      - type
      additionalProperties: false
    HubRef:
      type: object
      properties:
        name:
          type: string
        ref:
          type: string
        targetCommit:
          type: string
      required:
      - name
      - ref
      - targetCommit
      additionalProperties: false
    HubRefs:
      type: object
      properties:
        branches:
          type: array
          items:
            $ref: '#/components/schemas/HubRef'
        tags:
          type: array
          items:
            $ref: '#/components/schemas/HubRef'
        converts:
          type: array
          items:
            $ref: '#/components/schemas/HubRef'
        pullRequests:
          type: array
          items:
            $ref: '#/components/schemas/HubRef'
      required:
      - branches
      - converts
      - pullRequests
      - tags
      additionalProperties: false
    HubAuthor:
      type: object
      properties:
        user:
          type: string
      required:
      - user
      additionalProperties: false
    HubCommit:
      type: object
      properties:
        id:
          type: string
        title:
          type: string
        message:
          type: string
        authors:
          type: array
          items:
            $ref: '#/components/schemas/HubAuthor'
        date:
          type: string
      required:
      - authors
      - date
      - id
      - message
      - title
      additionalProperties: false
    HubToken:
      type: object
      properties:
        displayName:
          type: string
        role:
          type: string
      required:
      - displayName
      - role
      additionalProperties: false
    HubAuth:
      type: object
      properties:
        type:
          type: string
        accessToken:
          $ref: '#/components/schemas/HubToken'
      required:
      - accessToken
      - type
      additionalProperties: false
    HubUser:
      type: object
      properties:
        type:
          type: string
        name:
          type: string
          description: That of the key.
        orgs:
          type: array
          items:
            type: string
        auth:
          $ref: '#/components/schemas/HubAuth'
      required:
      - auth
      - name
      - orgs
      - type
      additionalProperties: false
    JobPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    KeyRequest:
      type: object
      properties:
        names:
          type: array
          maxItems: 100
          description: Patterns such as `search.*`, for all that it may see and change.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        uses:
          type: array
          maxItems: 100
          description: Patterns for further vocabularies, which it may only use.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        storage:
          type: array
          maxItems: 100
          description: The folders that it may link from and write to.
          items:
            type: string
        role:
          type: string
          enum:
          - reader
          - writer
          - admin
        name:
          type: string
          pattern: ^(?!.*(?:\.\.|--|\.git$))[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?$
          description: Shown as `created_by`, and in the log.
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
          description: When it stops working, such as 2030-01-31. In UTC, unless it has an offset.
        rate_limit:
          type:
          - string
          - 'null'
          description: Such as `100/second`, in place of TOKENRY_RATE_LIMIT.
        secret:
          type: string
          pattern: ^[!-~]{32,512}$
          description: The key itself, from your secret store. By default the server makes one.
      required:
      - role
      additionalProperties: false
    NewKey:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        names:
          type: array
          maxItems: 100
          description: Patterns such as `search.*`, for all that it may see and change.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        uses:
          type: array
          maxItems: 100
          description: Patterns for further vocabularies, which it may only use.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        storage:
          type: array
          maxItems: 100
          description: The folders that it may link from and write to.
          items:
            type: string
        id:
          type: string
        name:
          type: string
        role:
          type: string
          enum:
          - reader
          - writer
          - admin
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
        rate_limit:
          type:
          - string
          - 'null'
          description: Null if the server's applies.
        key:
          type: string
          description: The secret. It is shown this once, and stored only as a hash.
      required:
      - created_at
      - created_by
      - expires_at
      - id
      - key
      - name
      - rate_limit
      - role
      additionalProperties: false
    Key:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        names:
          type: array
          maxItems: 100
          description: Patterns such as `search.*`, for all that it may see and change.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        uses:
          type: array
          maxItems: 100
          description: Patterns for further vocabularies, which it may only use.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        storage:
          type: array
          maxItems: 100
          description: The folders that it may link from and write to.
          items:
            type: string
        id:
          type: string
        name:
          type: string
        role:
          type: string
          enum:
          - reader
          - writer
          - admin
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
        rate_limit:
          type:
          - string
          - 'null'
          description: Null if the server's applies.
      required:
      - created_at
      - created_by
      - expires_at
      - id
      - name
      - rate_limit
      - role
      additionalProperties: false
    KeyPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Key'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    Caller:
      type: object
      properties:
        names:
          type: array
          maxItems: 100
          description: Patterns such as `search.*`, for all that it may see and change.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        uses:
          type: array
          maxItems: 100
          description: Patterns for further vocabularies, which it may only use.
          items:
            type: string
            pattern: ^(?:[a-z0-9][a-z0-9._-]{0,63}\*?|\*)$
        storage:
          type: array
          maxItems: 100
          description: The folders that it may link from and write to.
          items:
            type: string
        name:
          type:
          - string
          - 'null'
        role:
          type: string
          enum:
          - reader
          - writer
          - admin
        open:
          type: boolean
          description: Whether the server let this request in with no key.
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
        rate_limit:
          type:
          - string
          - 'null'
          description: The key's own, or else the server's.
      required:
      - expires_at
      - name
      - open
      - rate_limit
      - role
      additionalProperties: false
    PricedModel:
      type: object
      properties:
        input_per_million:
          type:
          - string
          - 'null'
          description: Null only for a registry's model with no price.
        output_per_million:
          type:
          - string
          - 'null'
        cached_per_million:
          type:
          - string
          - 'null'
        cache_write_per_million:
          type:
          - string
          - 'null'
        currency:
          type: string
        per_request:
          type:
          - string
          - 'null'
          description: A fee on top of the tokens.
        tiers:
          type: array
          items:
            $ref: '#/components/schemas/PriceTier'
        model:
          type: string
          description: The model that was matched.
        provider:
          type: string
        processing:
          type: string
          enum:
          - standard
          - batch
          description: Which rates these are.
        date:
          type: string
          description: The day whose rates these are.
        source:
          type: string
          description: '`genai-prices` or `registry`.'
        version:
          type: string
          description: Of genai-prices, whose data has no date.
        name:
          type: string
        context_window:
          type:
          - integer
          - 'null'
        max_input_tokens:
          type:
          - integer
          - 'null'
          description: A cap on the input alone, where that is lower.
        family:
          type:
          - string
          - 'null'
          description: Its vocabulary family, where that is known.
      required:
      - cache_write_per_million
      - cached_per_million
      - context_window
      - currency
      - family
      - input_per_million
      - max_input_tokens
      - name
      - output_per_million
      - per_request
      - tiers
      additionalProperties: false
    PricedModelPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/PricedModel'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    DatedRates:
      type: object
      properties:
        from:
          type: string
          format: date
          description: The first day, in UTC.
        input_per_million:
          description: US dollars for a million input tokens.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
        output_per_million:
          description: Likewise, for output.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
        cached_per_million:
          description: For input read from a cache.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
        cache_write_per_million:
          description: For input written to one.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
      required:
      - input_per_million
      additionalProperties: false
    ModelEntry:
      type: object
      properties:
        like:
          type: string
          minLength: 1
          maxLength: 256
          description: The published model whose rules, window and prices it takes.
        vocabulary:
          type: string
          description: A stored vocabulary, which counts for it with its own chat template.
        context_window:
          type: integer
          minimum: 1
          description: Input and output together.
        max_input_tokens:
          type: integer
          minimum: 1
          description: A cap on the input alone.
        prices:
          type: array
          minItems: 1
          maxItems: 1000
          description: Each holds from its day until the next one's.
          items:
            $ref: '#/components/schemas/DatedRates'
        discount:
          description: From 0 to 1, taken off its prices.
          oneOf:
          - type: string
            pattern: ^([0-9]{1,15}(\.[0-9]{0,30})?|\.[0-9]{1,30})$
          - type: number
            minimum: 0
      additionalProperties: false
    DatedRatesAnswer:
      type: object
      properties:
        from:
          type: string
          format: date
          description: The first day, in UTC.
        input_per_million:
          type: string
          description: US dollars for a million input tokens.
        output_per_million:
          type: string
          description: Likewise, for output.
        cached_per_million:
          type: string
          description: For input read from a cache.
        cache_write_per_million:
          type: string
          description: For input written to one.
      required:
      - input_per_million
      additionalProperties: false
    RegistryModel:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        like:
          type: string
          minLength: 1
          maxLength: 256
          description: The published model whose rules, window and prices it takes.
        vocabulary:
          type: string
          description: A stored vocabulary, which counts for it with its own chat template.
        context_window:
          type: integer
          description: Input and output together.
        max_input_tokens:
          type: integer
          description: A cap on the input alone.
        prices:
          type: array
          minItems: 1
          maxItems: 1000
          description: Each holds from its day until the next one's.
          items:
            $ref: '#/components/schemas/DatedRatesAnswer'
        discount:
          type: string
          description: From 0 to 1, taken off its prices.
        name:
          type: string
      required:
      - created_at
      - created_by
      - name
      additionalProperties: false
    LedgerRowPage:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        items:
          type: array
          items:
            $ref: '#/components/schemas/LedgerRow'
        warnings:
          type: array
          description: '`no_ledger` for a Unigram, whose tokens have scores instead.'
          items:
            $ref: '#/components/schemas/Notice'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - digest
      - items
      - next_cursor
      - vocabulary
      - warnings
      additionalProperties: false
    Curve:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        items:
          type: array
          items:
            $ref: '#/components/schemas/LedgerRow'
        warnings:
          type: array
          description: '`no_ledger` for a Unigram, whose tokens have scores instead.'
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - digest
      - items
      - vocabulary
      - warnings
      additionalProperties: false
    CountedToken:
      type: object
      properties:
        id:
          type: integer
        text:
          type: string
          description: Bytes that are not whole UTF-8 show as `\xNN`.
        hex:
          type: string
          description: The exact bytes.
        frequency:
          type:
          - integer
          - 'null'
          description: How often it occurs in the training text, if that is known.
        score:
          type: number
          description: A Unigram token's log probability.
      required:
      - frequency
      - hex
      - id
      - text
      additionalProperties: false
    CountedTokenPage:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        items:
          type: array
          description: Only an admin gets each `frequency`.
          items:
            $ref: '#/components/schemas/CountedToken'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - digest
      - items
      - next_cursor
      - vocabulary
      additionalProperties: false
    Change:
      type: object
      properties:
        kind:
          type: string
          enum:
          - model
          - normalizer
          - split
          - tokens
          - merges
          - scores
          - added_tokens
          - add_special
          - pair_template
          - decoder
          - roles
          - chat_template
          - settings
        detail:
          type: string
        affects_ids:
          type: boolean
          description: Whether it can change a text's ids.
      required:
      - affects_ids
      - detail
      - kind
      additionalProperties: false
    Diff:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        kept:
          type: integer
          description: The number of tokens that both have.
        added:
          type: integer
        removed:
          type: integer
        old_ids:
          type: array
          description: By id, the id that the token had. Null for an added token, and for an id not in
            use.
          items:
            type:
            - integer
            - 'null'
        spellings:
          type: object
          description: For each added token's id, the old vocabulary's ids for its bytes.
          additionalProperties:
            type: array
            items:
              type: integer
        old:
          description: What `from` resolved to.
          $ref: '#/components/schemas/Provenance'
        changes:
          type: array
          description: Each part that differs.
          items:
            $ref: '#/components/schemas/Change'
        same_ids:
          type: boolean
          description: True only if no text can encode differently, whatever `parse_special` and `add_special`.
      required:
      - added
      - changes
      - digest
      - kept
      - old
      - old_ids
      - removed
      - same_ids
      - spellings
      - vocabulary
      additionalProperties: false
    RequestToCount:
      type: object
      properties:
        format:
          type: string
          enum:
          - openai_chat
          - openai_responses
          - anthropic
          - gemini
        request:
          type: object
          description: The body as it would be sent to the provider.
          additionalProperties: {}
        model:
          type: string
          description: 'In place of the request''s own: a published name in any gateway''s spelling, one
            of the registry''s models, or a stored vocabulary that has a chat template.'
        vocabulary:
          type: string
          description: Counts with this one, and not the model's own.
      required:
      - format
      - request
      additionalProperties: false
    RequestParts:
      type: object
      properties:
        system:
          type: integer
          description: System text that the format keeps outside its list of messages.
        messages:
          type: array
          description: One for each message of the request, without images and PDFs.
          items:
            type: integer
        tools:
          type: integer
        schema:
          type: integer
        media:
          type: integer
        overhead:
          type: integer
      required:
      - media
      - messages
      - overhead
      - schema
      - system
      - tools
      additionalProperties: false
    RequestCount:
      type: object
      properties:
        basis:
          type: string
          enum:
          - exact
          - estimated
        low:
          type: integer
        high:
          type:
          - integer
          - 'null'
          description: Null if anything is uncounted.
        uncounted:
          type: array
          description: JSON Pointers to what only the provider can count.
          items:
            type: string
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        count:
          type: integer
          description: Input tokens, as the provider bills them.
        parts:
          description: They add up to `count`.
          $ref: '#/components/schemas/RequestParts'
        model:
          type: string
        vocabulary:
          type:
          - string
          - 'null'
          description: The version that counted. Null for Claude.
        digest:
          type:
          - string
          - 'null'
        counter:
          type:
          - string
          - 'null'
          description: For Claude, the library that counted and its version.
        context_window:
          type:
          - integer
          - 'null'
        cost:
          type:
          - string
          - 'null'
          description: Of the input, in US dollars, with none of it cached.
      required:
      - basis
      - context_window
      - cost
      - count
      - counter
      - digest
      - high
      - low
      - model
      - parts
      - uncounted
      - vocabulary
      - warnings
      additionalProperties: false
    RequestToFit:
      type: object
      properties:
        format:
          type: string
          enum:
          - openai_chat
          - openai_responses
          - anthropic
          - gemini
        request:
          type: object
          description: The body as it would be sent to the provider.
          additionalProperties: {}
        model:
          type: string
          description: 'In place of the request''s own: a published name in any gateway''s spelling, one
            of the registry''s models, or a stored vocabulary that has a chat template.'
        vocabulary:
          type: string
          description: Counts with this one, and not the model's own.
        max_tokens:
          type: integer
          minimum: 1
          description: The limit. By default the context window, less room for the answer.
        uncounted_tokens:
          type: integer
          minimum: 0
          description: The room to leave for all that only the provider can count.
        trim_results:
          type: boolean
          default: false
          description: Shorten long tool results before dropping anything.
      required:
      - format
      - request
      additionalProperties: false
    FittedRequest:
      type: object
      properties:
        basis:
          type: string
          enum:
          - exact
          - estimated
        low:
          type: integer
        high:
          type:
          - integer
          - 'null'
          description: Null if anything is uncounted.
        uncounted:
          type: array
          description: JSON Pointers to what only the provider can count.
          items:
            type: string
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        count:
          type: integer
          description: Input tokens, as the provider bills them.
        parts:
          description: They add up to `count`.
          $ref: '#/components/schemas/RequestParts'
        model:
          type: string
        vocabulary:
          type:
          - string
          - 'null'
          description: The version that counted. Null for Claude.
        digest:
          type:
          - string
          - 'null'
        counter:
          type:
          - string
          - 'null'
          description: For Claude, the library that counted and its version.
        context_window:
          type:
          - integer
          - 'null'
        cost:
          type:
          - string
          - 'null'
          description: Of the input, in US dollars, with none of it cached.
        request:
          type: object
          description: Ready to send.
          additionalProperties: {}
        max_tokens:
          type: integer
          description: The limit that it was fitted to.
        dropped:
          type: array
          description: The indexes of the messages that were left out.
          items:
            type: integer
        trimmed:
          type: array
          description: The indexes, as sent, of the messages whose results were cut.
          items:
            type: integer
      required:
      - basis
      - context_window
      - cost
      - count
      - counter
      - digest
      - dropped
      - high
      - low
      - max_tokens
      - model
      - parts
      - request
      - trimmed
      - uncounted
      - vocabulary
      - warnings
      additionalProperties: false
    EncodeRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        parse_special:
          type: boolean
          default: false
          description: Read the text of a special token as that token.
        add_special:
          type: boolean
          default: false
          description: Apply the vocabulary's BOS and EOS template.
        text:
          type: string
        texts:
          type: array
          description: A batch, in place of `text`.
          items:
            type: string
        messages:
          type: array
          description: A chat, as OpenAI's API and transformers take it.
          items:
            type: object
            properties:
              role:
                type: string
              content: {}
            additionalProperties: {}
        tools:
          type: array
          description: JSON schemas of the tools on offer.
          items:
            type: object
            additionalProperties: {}
        chat_template_kwargs:
          type: object
          description: Further variables for the chat template, such as `enable_thinking`.
          additionalProperties: {}
        add_generation_prompt:
          type: boolean
          description: End by opening the assistant's turn. True by default.
        details:
          type: boolean
          default: false
          description: Add `tokens`, with their spelling and offsets.
        offsets:
          type: string
          default: code_points
          enum:
          - code_points
          - utf16
          - bytes
          description: 'What `start` and `end` count: `utf16` for JavaScript, `bytes` for Go or Rust.'
        heal:
          type: boolean
          default: false
          description: Leave out the final tokens that more text could change.
        assistant_mask:
          type: boolean
          default: false
          description: Mark the ids that the model would have generated, and give each message's span.
      required:
      - vocabulary
      additionalProperties: false
    Encoding:
      type: object
      properties:
        ids:
          type: array
          items:
            type: integer
        count:
          type: integer
        tokens:
          type: array
          description: With `details`.
          items:
            $ref: '#/components/schemas/PlacedToken'
      required:
      - count
      - ids
      additionalProperties: false
    MessageSpan:
      type: object
      properties:
        message:
          type: integer
        start:
          type: integer
        end:
          type: integer
      required:
      - end
      - message
      - start
      additionalProperties: false
    EncodedAnswer:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        ids:
          type: array
          items:
            type: integer
        count:
          type: integer
        tokens:
          type: array
          description: With `details`.
          items:
            $ref: '#/components/schemas/PlacedToken'
        remainder:
          type: string
          description: 'With `heal`: the text after the last id.'
        allowed_ids:
          type: array
          description: 'With `heal`: every token that may come next.'
          items:
            type: integer
        warnings:
          type: array
          description: For `messages` and `heal`.
          items:
            $ref: '#/components/schemas/Notice'
        results:
          type: array
          description: For `texts`.
          items:
            $ref: '#/components/schemas/Encoding'
        assistant_mask:
          type: array
          description: For each id, 1 if the model would have generated it, and else 0.
          items:
            type: integer
        message_spans:
          type: array
          description: With `assistant_mask`.
          items:
            $ref: '#/components/schemas/MessageSpan'
      required:
      - count
      - digest
      - vocabulary
      additionalProperties: false
    DecodeRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        ids:
          type: array
          items:
            type: integer
            minimum: 0
        batch:
          type: array
          description: Lists of ids, in place of `ids`.
          items:
            type: array
            items:
              type: integer
              minimum: 0
        skip_special:
          type: boolean
          default: false
          description: Leave special tokens out of the text.
        start:
          type: integer
          minimum: 0
          description: 'For a stream: give only the text that `ids[start:]` add.'
        final:
          type: boolean
          default: false
          description: 'With `start`: the stream has ended, so hold nothing back.'
      required:
      - vocabulary
      additionalProperties: false
    Decoding:
      type: object
      properties:
        text:
          type: string
          description: With U+FFFD for bytes that are not UTF-8.
        valid_utf8:
          type: boolean
        hex:
          type: string
          description: The exact bytes, when they are not UTF-8.
      required:
      - text
      - valid_utf8
      additionalProperties: false
    DecodedAnswer:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        text:
          type: string
          description: With U+FFFD for bytes that are not UTF-8.
        valid_utf8:
          type: boolean
        hex:
          type: string
          description: The exact bytes, when they are not UTF-8.
        pending:
          type: integer
          description: 'With `start`: how many final ids are held back for the rest of a character. The
            next `start` is the number of ids less this.'
        results:
          type: array
          description: For `batch`.
          items:
            $ref: '#/components/schemas/Decoding'
      required:
      - digest
      - vocabulary
      additionalProperties: false
    CountRequest:
      type: object
      properties:
        vocabulary:
          type: string
          description: '`name`, `name@3`, `name@alias` or `name@sha256:<hex>`'
        parse_special:
          type: boolean
          default: false
          description: Read the text of a special token as that token.
        add_special:
          type: boolean
          default: false
          description: Apply the vocabulary's BOS and EOS template.
        text:
          type: string
        texts:
          type: array
          description: A batch, in place of `text`.
          items:
            type: string
        messages:
          type: array
          description: A chat, as OpenAI's API and transformers take it.
          items:
            type: object
            properties:
              role:
                type: string
              content: {}
            additionalProperties: {}
        tools:
          type: array
          description: JSON schemas of the tools on offer.
          items:
            type: object
            additionalProperties: {}
        chat_template_kwargs:
          type: object
          description: Further variables for the chat template, such as `enable_thinking`.
          additionalProperties: {}
        add_generation_prompt:
          type: boolean
          description: End by opening the assistant's turn. True by default.
      required:
      - vocabulary
      additionalProperties: false
    Count:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        count:
          type: integer
        counts:
          type: array
          description: For `texts`.
          items:
            type: integer
        warnings:
          type: array
          description: For `messages`.
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - count
      - digest
      - vocabulary
      additionalProperties: false
    WeightedCorpus:
      type: object
      properties:
        name:
          type: string
        weight:
          type: integer
          minimum: 1
          description: How many times it counts.
        share:
          type: number
          minimum: 0.0
          exclusiveMinimum: 0
          description: Its part of the bytes trained on.
      required:
      - name
      additionalProperties: false
    TrainingRequest:
      type: object
      properties:
        mode:
          type: string
          enum:
          - byte_bpe
          - char_bpe
          - char
          - word
          - unigram
          - wordpiece
          description: The kind of vocabulary. The default is `byte_bpe`.
        targets:
          type: array
          description: Programs that must give its ids. They set defaults, and refuse options that conflict.
          items:
            type: string
            enum:
            - transformers
            - tiktoken
            - sentencepiece
            - llama.cpp
        vocab_size:
          type: integer
          minimum: 1
          description: The most ids, special tokens included. 32,000 unless `max_merges` or `base` is
            given.
        max_merges:
          type: integer
          minimum: 0
          description: The most new merges.
        min_pair_count:
          type: integer
          minimum: 1
          description: Stop when no pair is this frequent. The default is 2.
        max_token_bytes:
          type: integer
          minimum: 1
          description: Skip merges that make a longer token. The default is 256.
        split:
          description: 'How text is cut into pieces: a name, or your own regular expression as `{pattern}`.
            Unless you choose, `o200k` for `byte_bpe` and with `byte_fallback`, and else `words`. `unigram`
            and `wordpiece` have their own.'
          anyOf:
          - type: string
            enum:
            - gpt2
            - cl100k
            - llama3
            - qwen2
            - o200k
            - words
            - none
          - $ref: '#/components/schemas/SplitPattern'
        split_digits:
          type: boolean
          description: Make each digit a piece of its own.
        digit_groups:
          description: Cut numbers into groups of digits, from the left or the right.
          $ref: '#/components/schemas/DigitGroups'
        normalize:
          type: string
          enum:
          - none
          - nfc
          - nfkc
          description: A Unicode normal form. The default is `none`.
        lowercase:
          type: boolean
          description: Lowercase text before it is split.
        end_of_word:
          type: boolean
          description: In `char_bpe`, mark the last character of a word with `</w>`.
        byte_fallback:
          type: boolean
          description: In `char_bpe`, spell an unseen character in bytes. In `unigram` it is the default.
        whole_characters:
          type: boolean
          description: Let no token join part of one character to another character.
        marks_in_words:
          type: boolean
          description: Change the split of `base` to keep combining marks, such as Hindi's vowels, in
            words.
        superwords_from:
          type: integer
          minimum: 1
          description: The size from which merges may join words.
        superword_max_words:
          type: integer
          minimum: 1
          description: With `superwords_from`, the most words in a token. The default is 4.
        special_tokens:
          type: array
          description: Tokens whose text is a boundary, and is not trained on.
          items:
            type: string
        added_tokens:
          type: array
          description: Tokens that always match and are not special, so decoding never skips them.
          items:
            type: string
        special_tokens_first:
          type: boolean
          description: Number special tokens from 0, so that they keep their ids at any size.
        bos_token:
          type: string
          minLength: 1
          description: The special token that starts a text.
        eos_token:
          type: string
          minLength: 1
          description: The special token that ends a text.
        pad_token:
          type: string
          minLength: 1
          description: The special token that pads a batch.
        add_bos:
          type: boolean
          description: Whether `add_special` and exports put BOS before a text. The default is true.
        add_eos:
          type: boolean
          description: Whether `add_special` and exports put EOS after a text.
        chat_template:
          type: string
          description: A Jinja template, as transformers reads it.
        deduplicate:
          type: boolean
          description: Count identical documents once.
        language_temperature:
          type: number
          minimum: 0.1
          maximum: 1000.0
          description: Above 1, it evens out the languages in the mix. The default is 1.
        prune_to:
          type: integer
          minimum: 1
          description: Remove the tokens of `base` that the text needs least, down to this size.
        superword_sample_bytes:
          type: integer
          minimum: 16384
          description: The most text that superwords are learned from. The default is 512 bytes for each
            id of `vocab_size`, from 16 to 128 MiB.
        objective:
          type: string
          enum:
          - frequency
          - parity
          description: How the next merge is chosen. The default is `frequency`.
        global_merges:
          type: integer
          minimum: 0
          description: How many merges go by frequency before `parity` takes over.
        name:
          type: string
          pattern: ^(?!.*(?:\.\.|--|\.git$))[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?$
          description: Each success adds the next version of this name.
        corpora:
          type: array
          maxItems: 1000
          description: Names, `{name, weight}`, or `{name, share}` for a part of the bytes trained on.
          items:
            anyOf:
            - type: string
            - $ref: '#/components/schemas/WeightedCorpus'
        documents:
          type: array
          items: {}
          description: In place of `corpora`. They are stored as the corpus `inline-<hex>`.
        base:
          type: string
          description: A vocabulary to extend or prune or, with no text, to edit or cut down.
        parity_corpus:
          type: string
          description: The parallel corpus that steers `parity`.
      required:
      - name
      additionalProperties: false
    VersionPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Version'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - items
      - next_cursor
      additionalProperties: false
    Split:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        steps:
          type: array
          description: In order. Each is a split's name, `digits`, a pattern or a pre-tokenizer.
          items:
            type: string
      required:
      - digest
      - steps
      - vocabulary
      additionalProperties: false
    AliasMove:
      type: object
      properties:
        created_at:
          type: string
          format: date-time
        created_by:
          type:
          - string
          - 'null'
          description: The name of a key.
        version:
          type:
          - integer
          - 'null'
          description: Null where the alias was deleted.
        previous:
          type:
          - integer
          - 'null'
      required:
      - created_at
      - created_by
      - previous
      - version
      additionalProperties: false
    Alias:
      type: object
      properties:
        vocabulary:
          type: string
          description: The version that answered, as `name@3`.
        digest:
          type: string
        name:
          type: string
        alias:
          type: string
        version:
          type: integer
        moves:
          type: array
          description: Oldest first.
          items:
            $ref: '#/components/schemas/AliasMove'
      required:
      - alias
      - digest
      - moves
      - name
      - version
      - vocabulary
      additionalProperties: false
    AliasRequest:
      type: object
      properties:
        version:
          type: integer
          minimum: 1
      required:
      - version
      additionalProperties: false
  responses:
    Problem:
      description: A problem
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: about:blank
            title: Not Found
            status: 404
            code: unknown_vocabulary
            detail: There is no vocabulary 'dmeo'. Did you mean 'demo'?
  securitySchemes:
    key:
      type: http
      scheme: bearer
