// The page works without this. It adds what only a browser can do.

const editor = document.getElementById("query");

// Older links have their query after `#query=`, which is never sent to a server.
const linked = new URLSearchParams(location.hash.slice(1)).get("query");
if (linked) {
  location.replace(`/query?${new URLSearchParams({ query: linked })}`);
}

editor.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    editor.form.requestSubmit();
  }
});
