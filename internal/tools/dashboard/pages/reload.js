// Reloads a preview when a local file changes, and keeps its place. It polls, because a browser
// has only six connections to a host, and a held one for each tab would use them up.
const stamp = document.currentScript.dataset.stamp;
const mail = document.querySelector("iframe");
// A page that shows an error has no place of its own, and leaves the last one for the next save.
const hasLetter = document.querySelector(".letter") !== null;
let loaded = false;

addEventListener("load", () => {
  const place = JSON.parse(sessionStorage.getItem(location.href));
  if (place && hasLetter) {
    scrollTo(0, place.page);
    mail?.contentWindow.scrollTo({ top: place.mail, behavior: "instant" });
    sessionStorage.removeItem(location.href);
  }
  loaded = true;
});

async function poll() {
  const now = await fetch("./stamp").then((response) => response.text()).catch(() => stamp);
  if (now === stamp) {
    setTimeout(poll, 250);
    return;
  }
  if (hasLetter && loaded) {
    sessionStorage.setItem(location.href, JSON.stringify({ page: scrollY, mail: mail?.contentWindow.scrollY }));
  }
  history.scrollRestoration = "manual"; // The browser would restore an error page's place over the kept one.
  location.reload();
}
poll();
