const names = new Intl.DisplayNames("en", { type: "language" });

/** A corpus may label a language with something that is no tag, such as `Japanese`. */
function nameOf(label) {
  try {
    return names.of(label.replaceAll("_", "-"));
  } catch {
    return label;
  }
}

/** `[label, name]` for each of a corpus's languages, by name. */
export const languageOptions = (labels) =>
  labels.map((label) => [label, nameOf(label)]).sort(([, a], [, b]) => a.localeCompare(b));

/** English if the corpus has it, or else its first language. */
export const defaultReference = (labels) =>
  labels.find((label) => /^(en|eng|english)([-_]latn)?$/i.test(label)) ??
  labels.find((label) => nameOf(label).includes("English")) ??
  labels[0];
