// In a notebook or a saved page there is no server. The replay's requests are answered from the page itself.

const packed = Uint8Array.from(atob(document.body.dataset.files), (byte) => byte.charCodeAt(0));
const files = new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();

window.fetch = async (path) => {
  const text = (await files)[path];
  return new Response(text, { status: text === undefined ? 404 : 200 });
};
