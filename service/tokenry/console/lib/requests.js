import { getAll } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./html.js";
import { createStore } from "./store.js";

/** How long typing must pause before it is sent. */
export const TYPING_MS = 120;

const revision = createStore(0);

/** Has whatever shows the registry's contents ask for them again. */
export const registryChanged = () => revision.set(revision.get() + 1);

/**
 * `{data, error, loading}` for `ask(signal)`, which is called whenever `inputs` change. An earlier
 * call is then aborted and its answer dropped, so a slow answer never replaces a newer one. The
 * last answer stays while the next is `loading`. `repeat(data)` may give a pause to poll with.
 */
export function useAnswer(ask, inputs, { delay = 0, repeat } = {}) {
  const question = JSON.stringify(inputs);
  const [answer, setAnswer] = useState({});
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
      setAnswer({ ...outcome, question });
      const pause = repeat?.(outcome.data);
      if (pause) timer = setTimeout(run, pause);
    }

    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [question]);

  return { data: answer.data, error: answer.error, loading: answer.question !== question };
}

/** `useAnswer`, asked again when the registry has changed. */
export const useStored = (ask, inputs, options) =>
  useAnswer(ask, [revision.use(), ...inputs], options);

export const useAll = (route) => useStored((signal) => getAll(route, signal), [route]);

/** `{run, busy, error}` for what a button or a form does. A second press while busy is ignored. */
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
