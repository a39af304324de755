import { useLayoutEffect } from "./html.js";

/** Listens on the whole window, for as long as the calling component is shown. */
export function useWindowEvent(type, listener) {
  useLayoutEffect(() => {
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  });
}
