// The encodings that a payload is made of: varints and text.

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;
const CONTROL = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** @param {Uint8Array} bytes */
function strictText(bytes) {
  try {
    return UTF8.decode(bytes);
  } catch {
    return null;
  }
}

/**
 * A byte that is not UTF-8 is Latin-1, as everywhere in the library.
 * @param {Uint8Array} bytes
 */
function mixedText(bytes) {
  const latin1 = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  return latin1.replace(
    SEQUENCE,
    (sequence, at) => strictText(bytes.subarray(at, at + sequence.length)) ?? sequence,
  );
}

export class Cursor {
  /** @param {Uint8Array} data */
  constructor(data) {
    this.data = data;
    this.at = 0;
  }

  /** @param {number} count How many bytes must be left. */
  expect(count) {
    if (!(count >= 0 && count <= this.data.length - this.at)) throw new Error("It ends too soon.");
  }

  /** @param {number} count */
  bytes(count) {
    this.expect(count);
    return this.data.subarray(this.at, (this.at += count));
  }

  /** A varint. Past 2^53 it loses its last digits. */
  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      this.expect(1);
      const byte = this.data[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  /**
   * Varints of up to 32 bits.
   * @param {number} count
   * @param {number} [first] Leaves room ahead of the values.
   */
  column(count, first = 0) {
    this.expect(count);
    const { data } = this;
    const values = new Int32Array(first + count);
    let { at } = this;
    for (let i = first; i < values.length; i++) {
      let byte = data[at++];
      let value = byte & 127;
      for (let shift = 7; byte > 127; shift += 7) value |= ((byte = data[at++]) & 127) << shift;
      values[i] = value;
    }
    this.bytes(at - this.at);
    return values;
  }

  /**
   * Varints of any size.
   * @param {number} count
   */
  numbers(count) {
    this.expect(count);
    const { data } = this;
    const values = new Float64Array(count);
    let { at } = this;
    for (let i = 0; i < count; i++) {
      let byte = data[at++];
      let value = byte & 127;
      for (let scale = 128; byte > 127; scale *= 128) value += ((byte = data[at++]) & 127) * scale;
      values[i] = value;
    }
    this.bytes(at - this.at);
    return values;
  }

  /**
   * Signed varints, most of them zero.
   * @param {number} count
   * @param {number} [first] Leaves room ahead of the values.
   */
  weights(count, first = 0) {
    this.expect(count);
    const { data } = this;
    const values = new Float64Array(first + count);
    for (let i = first; i < values.length; i++) {
      const byte = data[this.at++];
      if (byte === 0) continue;
      // The sign is the lowest bit, which a large number would lose.
      const half = ((byte & 127) >> 1) + (byte < 128 ? 0 : this.number() * 64);
      values[i] = byte & 1 ? -half - 1 : half;
    }
    return values;
  }

  double() {
    return new DataView(this.bytes(8).slice().buffer).getFloat64(0, true);
  }

  /** Text in which nothing is left that could reorder or hide its neighbours. */
  text(length = this.number()) {
    const bytes = this.bytes(length);
    return (strictText(bytes) ?? mixedText(bytes)).replace(CONTROL, "\ufffd");
  }

  /** A count, their lengths, then the texts. */
  texts() {
    const lengths = this.column(this.number());
    const size = lengths.reduce((sum, length) => sum + length, 0);
    const all = strictText(this.data.subarray(this.at, this.at + size));
    if (all?.length !== size) return Array.from(lengths, (length) => this.text(length));
    // Plain ASCII is decoded at once, and cut up by the same lengths.
    const text = this.text(size);
    let at = 0;
    return Array.from(lengths, (length) => text.slice(at, (at += length)));
  }

  /**
   * A count, then as many items.
   * @template T
   * @param {() => T} read
   */
  list(read) {
    const count = this.number();
    this.expect(count);
    return Array.from({ length: count }, read);
  }

  /** @returns {Record<string, string>} */
  pairs() {
    return Object.fromEntries(this.list(() => [this.text(), this.text()]));
  }
}
