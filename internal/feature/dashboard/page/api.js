// Asks the server. Paths are relative, so they carry the token of the page's own address.

async function request(method, path) {
  const response = await fetch(`api/${path.map(encodeURIComponent).join("/")}`, { method }).catch(() => {
    throw new Error("The dashboard has been closed. Run `vigil dashboard` for a new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.status === 204 ? null : response.json();
}

export const get = (...path) => request("GET", path);

export const stop = (run) => request("POST", ["stop", run]);
