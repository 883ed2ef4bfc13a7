// Reloads a preview when a local file changes, and keeps its position. It polls, because a browser
// has only six connections to a host, and a held one for each tab would use them up.
const stamp = document.currentScript.dataset.stamp;
const mail = document.querySelector("iframe");
// A page that shows an error has no position of its own, and leaves the last one for the next save.
const hasMail = document.querySelector(".mail-view") !== null;
let loaded = false;

addEventListener("load", () => {
  const position = JSON.parse(sessionStorage.getItem(location.href));
  if (position && hasMail) {
    scrollTo(0, position.page);
    mail?.contentWindow.scrollTo({ top: position.mail, behavior: "instant" });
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
  if (hasMail && loaded) {
    sessionStorage.setItem(location.href, JSON.stringify({ page: scrollY, mail: mail?.contentWindow.scrollY }));
  }
  history.scrollRestoration = "manual"; // The browser would restore an error page's position over the kept one.
  location.reload();
}
poll();
