import { getAll } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./html.js";
import { createStore } from "./store.js";

/** How long typing must pause before it is sent. */
export const TYPING_MS = 120;

const revision = createStore(0);

/** Reloads everything on the page that shows the registry's contents. */
export const registryChanged = () => revision.set(revision.get() + 1);

// The user may have changed the registry from another window.
addEventListener("focus", registryChanged);

/** For each answer on the page that has failed, the function that asks for it again. */
const failed = new Set();

// One outage fails several answers, and a view may show only one of their errors.
function retry() {
  for (const askAgain of failed) askAgain();
}

/**
 * Calls `ask(signal)` whenever `inputs` change, and returns `{data, error, loading, last, retry}`.
 * The call before is aborted and its answer dropped, so a slow answer never replaces a newer one.
 * `data` or `error` stays while the next is `loading`. `last` is the latest data, even after an
 * error. To poll, `repeat(last)` returns the milliseconds to wait.
 */
export function useAnswer(ask, inputs, { delay = 0, repeat } = {}) {
  const [attempt, setAttempt] = useState(0);
  const question = JSON.stringify([attempt, inputs]);
  const [answer, setAnswer] = useState({});
  const last = useRef();
  const askedBefore = useRef(false);

  useLayoutEffect(() => {
    const controller = new AbortController();
    let timer = setTimeout(run, askedBefore.current ? delay : 0);
    askedBefore.current = true;

    async function run() {
      const outcome = {};
      try {
        outcome.data = await ask(controller.signal);
      } catch (error) {
        outcome.error = error;
      }
      if (controller.signal.aborted) return;
      if (!outcome.error) last.current = outcome.data;
      setAnswer({ ...outcome, question });
      const pause = repeat?.(last.current);
      if (pause) timer = setTimeout(run, pause);
    }

    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [question]);

  useLayoutEffect(() => {
    const askAgain = () => setAttempt((number) => number + 1);
    if (answer.error) failed.add(askAgain);
    return () => failed.delete(askAgain);
  }, [answer.error]);

  return {
    data: answer.data,
    error: answer.error,
    loading: answer.question !== question,
    last: last.current,
    retry,
  };
}

/** `useAnswer`, asked again when the registry has changed. */
export const useStored = (ask, inputs, options) =>
  useAnswer(ask, [revision.use(), ...inputs], options);

export const useAll = (route) => useStored((signal) => getAll(route, signal), [route]);

/** `{run, busy, error}` for what a button does. A second press while busy is ignored. */
export function useAction(act) {
  const [state, setState] = useState({});
  const running = useRef(false);

  async function run(...values) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await act(...values);
      setState({});
    } catch (error) {
      setState({ error });
    }
    running.current = false;
  }

  return { ...state, run };
}
