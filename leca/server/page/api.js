// Calls to the server that sent this page. A call that finds no server waits, and tries again.

export const settings = await (await fetch("frontend/settings")).json();
export const credentials = { key: "" };
/** Sends "wait" with the cause as its `detail`: "server", "key", or null once all is well again. */
export const connection = new EventTarget();

const FIRST_PAUSE_MS = 250, LONGEST_PAUSE_MS = 5000;
/** A full queue, or a proxy that has lost the server. */
const PASSING = [408, 429, 502, 503, 504];
/** A header holds only bytes. */
const inBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));
const report = (detail) => connection.dispatchEvent(new CustomEvent("wait", { detail }));

/** Have every waiting call try again now. */
export const wake = () => connection.dispatchEvent(new Event("wake"));
window.addEventListener("online", wake);

/** The answer's JSON. A refusal throws an Error with the server's message. */
export async function post(path, body, signal) {
  const isFile = body instanceof Blob;
  body = isFile ? body : JSON.stringify(body);
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
    if (credentials.key) headers.Authorization = `Bearer ${inBytes(credentials.key)}`;
    const response = await fetch(path, { method: "POST", headers, body, signal }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    signal?.throwIfAborted();
    const needsKey = response?.status === 403 && settings.keyRequired;
    if (!response || (response.ok && !answer) || needsKey || PASSING.includes(response.status)) {
      report(needsKey ? "key" : "server");
      await new Promise((resume) => {
        connection.addEventListener("wake", resume, { once: true });
        if (!needsKey) setTimeout(resume, pause);
      });
      continue;
    }
    report(null);
    if (response.ok) return answer;
    throw new Error(answer?.error ?? `the server answered with status ${response.status}`);
  }
}

/** Without the clauses that name a flag of the command line, which is of no use on a page. */
export const withoutFlags = (message) => message.replace(/; [^;]*[ `]--[a-z][^;]*/g, "");
