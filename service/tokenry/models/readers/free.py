"""The fields of each format that add no tokens to the prompt. Any other is counted or uncounted.

Names are in snake case. One such as "tokens.total" holds only in an object with that `type`.
"""

_EVERYWHERE = {
    *("model", "type", "id", "stream", "metadata", "service_tier", "store", "cache_control"),
    *("temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty", "logprobs"),
    *("stop_sequences", "max_tokens", "max_output_tokens", "strict", "effort", "caller"),
    "role",
}
# What vLLM, llama.cpp, Ollama, OpenRouter and LiteLLM add, for sampling and routing.
_GATEWAYS = {
    *("min_p", "top_a", "typical_p", "repetition_penalty", "repeat_penalty", "length_penalty"),
    *("best_of", "min_tokens", "ignore_eos", "stop_token_ids", "skip_special_tokens", "priority"),
    *("include_stop_str_in_output", "prompt_logprobs", "return_token_ids", "cache_prompt"),
    *("structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar"),
    *("include_reasoning", "cache_salt", "request_id", "keep_alive", "provider", "usage", "route"),
    *("session_id", "tags", "timeout", "num_retries", "fallbacks", "drop_params", "index"),
    *("provider_specific_fields", "parsed", "parsed_arguments"),  # added to answers by clients
}
_OPENAI = {
    *_EVERYWHERE,
    *_GATEWAYS,
    *("stream_options", "top_logprobs", "user", "safety_identifier", "moderation", "verbosity"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "annotations"),
    *("prompt_cache_breakpoint", "parallel_tool_calls", "filename"),
    *("allowed_tools", "allowed_tools.mode", "allowed_tools.tools"),
}

OPENAI_CHAT = {
    *_OPENAI,
    *("max_completion_tokens", "n", "stop", "logit_bias", "modalities", "prediction"),
    *("reasoning_effort", "tool_call_id"),
}
OPENAI_RESPONSES = {
    *_OPENAI,
    *("background", "background_options", "include", "max_tool_calls", "truncation", "status"),
    *("access_programs", "storage_routing", "generate_summary", "summary", "phase", "call_id"),
    *("compact_threshold", "function_call_output.name", "function_call_output.namespace"),
    "input_image.file_id",
    "reasoning.content",  # OpenAI's own models read the encrypted text
}
ANTHROPIC = {
    *_EVERYWHERE,
    *("anthropic_version", "anthropic_beta", "betas", "billing_policy", "diagnostics", "speed"),
    *("fallbacks", "fallback_credit_token", "inference_geo", "server_timeout_minutes"),
    *("user_profile_id", "workspace_id", "tool_use_id", "media_type", "eager_input_streaming"),
    *("budget_tokens", "display", "block_binding", "tokens.total", "tokens.remaining"),
    *("compaction.encrypted_content", "compaction.signature", "max_characters", "enable_zoom"),
    *("display_width_px", "display_height_px", "display_number", "url.url", "file.file_id"),
    # The settings of `context_management`, which can only shorten the prompt.
    *("trigger", "keep", "clear_at_least", "clear_tool_inputs", "exclude_tools"),
    *("pause_after_compaction", "compact_20260112.instructions"),
}
GEMINI = {
    *_EVERYWHERE,
    *("safety_settings", "labels", "model_armor_config", "candidate_count", "response_logprobs"),
    *("response_mime_type", "response_modalities", "speech_config", "image_config", "mime_type"),
    *("routing_config", "model_selection_config", "enable_enhanced_civic_answers", "behavior"),
    *("include_thoughts", "thinking_budget", "thinking_level", "mode", "allowed_function_names"),
    *("stream_function_call_arguments", "include_server_side_tool_invocations", "display_name"),
    *("file_uri", "thought", "part_metadata", "will_continue", "scheduling"),
}
