// Waits on the live route for the server's news, then asks for a rerun.

const RETRY = 500; // milliseconds between reruns, if the route does not answer

/** @param {Mounting<{ address: string, turn: string }, { turn: string }>} mounting */
export default function ({ data, setStateValue }) {
  const stop = new AbortController();
  let timer = setTimeout(async () => {
    const answer = await fetch(data.address, { method: "POST", signal: stop.signal }).catch(() => null);
    if (!stop.signal.aborted) timer = setTimeout(() => setStateValue("turn", data.turn), answer?.ok ? 0 : RETRY);
  });
  return () => {
    stop.abort();
    clearTimeout(timer);
  };
}
