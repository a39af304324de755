// The sample texts are model-written.

export const OPENING_TEXT = "Tokenization is easiest to understand by looking.\n見ればわかります。";

export const PRESETS = [
  {
    name: "Leading space",
    text: "strawberry strawberry",
    lesson: "The space belongs to the token, so one word can have two unrelated spellings.",
  },
  {
    name: "Trailing space",
    text: "The answer is ",
    lesson:
      "A space at the end stands alone, where a model has nearly always seen it start a word.",
  },
  {
    name: "Numbers",
    text: "380 381 1000 1001 20261225 3.14159 1,234,567",
    lesson: "Digits are grouped by frequency or by threes from the left, not by their place value.",
  },
  {
    name: "Code",
    text: "def amounts(rows):\n    for row in rows:\n        yield row.amount",
    lesson: "A vocabulary that saw little code spends a token on each space of an indent.",
  },
  {
    name: "Japanese",
    text: "今日は雪が降っているので、図書館で本を読みます。",
    lesson: "A character is three bytes here, and a rare one is split between tokens.",
  },
  {
    name: "Emoji",
    text: "Nice 👍🏽 👩‍🚀 🇧🇷",
    lesson: "One picture can be several code points, and each of those several tokens.",
  },
  {
    name: "Right to left",
    text: "وصلت الشحنة رقم 20261225 إلى المكتبة\nשָׁלוֹם עוֹלָם",
    lesson: "Tokens follow the order of reading, and a vowel mark may be cut from its letter.",
  },
  {
    name: "Glitch token",
    text: " SolidGoldMagikarp",
    lesson: "GPT-2's vocabulary has this as one token, which its models hardly saw in training.",
  },
];

export const OPENING_REQUEST = `{
  "model": "gpt-4o",
  "messages": [
    {"role": "system", "content": "Answer in one sentence."},
    {"role": "user", "content": "What is a token?"},
    {"role": "assistant", "content": "A piece of text that a model reads as one."},
    {"role": "user", "content": "Why does Japanese take more of them?"}
  ]
}`;

export const OPENING_CHAT = `[
  {"role": "system", "content": "Answer in one sentence."},
  {"role": "user", "content": "What is a token?"},
  {"role": "assistant", "content": "A piece of text that a model reads as one."}
]`;
