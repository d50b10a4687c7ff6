// The page holds the viewer and the profile alike: gzipped, in base64.

const GZIP_FIRST_BYTE = 0x1f;

/**
 * Recent browsers have this built in, and much faster.
 * @param {string} text
 */
function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {string} id The element that holds the bytes. */
export async function unpack(id) {
  const inflater = new DecompressionStream("gzip");
  const decode = /** @type {typeof fromBase64} */ (
    Reflect.get(Uint8Array, "fromBase64") ?? fromBase64
  );
  try {
    const bytes = decode(document.getElementById(id)?.textContent || "!");
    if (bytes[0] !== GZIP_FIRST_BYTE) return bytes;
    const stream = new Blob([bytes]).stream().pipeThrough(inflater);
    return new Uint8Array(await new Response(stream).arrayBuffer());
  } catch {
    throw new Error("It is cut short, or some of its bytes have changed.");
  }
}

/** @param {Error} error */
export function showFailure(error) {
  const heading = document.createElement("h2");
  heading.textContent = "This profile cannot be opened";
  const advice = "Copy the file again, or write it anew with flame.";
  document.getElementById("notice")?.replaceChildren(heading, `${error.message} ${advice}`);
  document.body.className = "";
}
