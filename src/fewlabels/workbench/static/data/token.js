// The rater's token. A tab keeps the one that it was opened with, so two links in one browser never mix.

const KEY = "fewlabels token";
const inLink = () => new URLSearchParams(location.hash.slice(1)).get("token");

export const token = inLink() ?? sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

if (token) sessionStorage.setItem(KEY, token);
if (inLink()) {
  localStorage.setItem(KEY, token);
  history.replaceState(null, "", location.pathname);
}

addEventListener("hashchange", () => inLink() && location.reload());

export function signOut() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  location.reload();
}
