// Keeps a copy of the server's state: the history is fetched once, and frames then extend it.

const RETRY_MS = 1000;
const SILENCE_MS = 8000;

export function follow(onState, onLoss) {
  let state, source, timer;

  function stop() {
    source?.close();
    source = null;
    clearTimeout(timer);
  }

  function retry() {
    stop();
    onLoss();
    timer = setTimeout(connect, RETRY_MS);
  }

  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(retry, SILENCE_MS);
  }

  async function connect() {
    stop();
    if (document.hidden) return; // a page that nobody sees costs the pipeline nothing
    try {
      const response = await fetch("api/state", { signal: AbortSignal.timeout(SILENCE_MS) });
      state = await response.json();
    } catch {
      return retry();
    }
    stop();
    source = new EventSource("api/stream");
    source.onerror = retry;
    source.onmessage = (message) => {
      expectMore();
      const frame = JSON.parse(message.data);
      if (frame.run === state.run && frame.time <= state.time) return;
      if (frame.run !== state.run || !extendHistory(frame, state)) return connect();
      onState((state = frame));
    };
    expectMore();
    onState(state);
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}

/** Put the earlier points before the frame's own. False if some between them were missed. */
function extendHistory(frame, earlier) {
  return Object.entries(frame.history).every(([span, history]) => {
    const slot = (point) => Math.floor(point.time / history.width);
    const [first] = history.points;
    const known = earlier.history[span].points;
    if (!first) return true;
    const kept = known.filter((point) => slot(point) < slot(first));
    history.points = [...kept, ...history.points].slice(-span / history.width);
    return known.length ? kept.length < known.length : frame.time - earlier.time < 3;
  });
}
