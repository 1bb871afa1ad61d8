// Calls to the server that sent this page.

export const settings = await (await fetch("frontend/settings")).json();
export const credentials = { key: "" };

/** The answer's JSON. A refusal throws an Error with the server's message and `status`. */
export async function post(path, body, signal) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (credentials.key) headers.Authorization = `Bearer ${credentials.key}`;
  let response;
  try {
    body = isFile ? body : JSON.stringify(body);
    response = await fetch(path, { method: "POST", headers, body, signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server does not answer.");
  }
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** Translate a sentence with its glossary entries and revisions. */
export function translate({ text, glossary }, revisions, signal) {
  return post("translate", {
    q: text,
    source: settings.language.source.code,
    target: settings.language.target.code,
    glossary,
    constraints: revisions.flatMap((revision) => revision.term ?? []),
    avoid: revisions.flatMap((revision) => revision.avoid ?? []),
    prefix: revisions.findLast((revision) => revision.prefix)?.prefix,
    details: true,
  }, signal);
}
