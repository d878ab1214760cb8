// Not a module, so that it runs before the first paint and the wrong theme never flashes.
try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // Storage is turned off, so the system's theme stands.
}
