// Escaping and encoding text: GlideStringUtil, and the methods of the same kind on other classes.

const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const CONTROL_NAMES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r' };

const ofText = (action) => strict((text) => action(textOf(text)));

function escaping(marks) {
  return ofText((text) => [...marks].reduce((result, mark) => result.replaceAll(mark, ENTITIES[mark]), text));
}

// The ampersand goes last, or it would make entities of what follows it.
function unescaping(marks) {
  return ofText((text) => [...marks].reduceRight((result, mark) => result.replaceAll(ENTITIES[mark], mark), text));
}

// For a method whose documentation leaves some texts open.
function unlessMatching(pattern, name, method) {
  return strict((text) => (pattern.test(textOf(text)) ? unmodelled(name) : method(text)));
}

const hexOf = (character, digits) => character.charCodeAt(0).toString(16).padStart(digits, '0');

// As for a form: a space is a plus.
const urlEncode = ofText((text) =>
  encodeURIComponent(text)
    .replace(/[!'()~]/g, (mark) => `%${hexOf(mark, 2).toUpperCase()}`)
    .replaceAll('%20', '+'),
);
const urlDecode = ofText((text) => decodeURIComponent(text.replaceAll('+', ' ')));
const base64Encode = ofText((text) => btoa(unescape(encodeURIComponent(text))));
const base64Decode = ofText((text) => decodeURIComponent(escape(atob(text))));
const isSysId = (text) => /^[0-9a-f]{32}$/.test(text);
const escapeHTML = escaping('&<>"');

const unescapeHTML = (name) => unlessMatching(/&(?!(amp|lt|gt|quot);)#?\w+;/, name, unescaping('&<>"'));

utility('GlideStringUtil', {
  nil: isNil,
  notNil: (value) => !isNil(value),
  escapeHTML,
  getHTMLValue: unlessMatching(/[^ -~]|'/, 'GlideStringUtil.getHTMLValue', escapeHTML),
  unEscapeHTML: unescapeHTML('GlideStringUtil.unEscapeHTML'),
  unescapeHTML: unescapeHTML('GlideStringUtil.unescapeHTML'),
  dotToUnderBar: ofText((text) => text.replaceAll('.', '_')),
  escapeAllQuotes: ofText((text) => text.replace(/['"]/g, '')),
  escapeTicks: unlessMatching(
    /["\\]/,
    'GlideStringUtil.escapeTicks',
    ofText((text) => text.replaceAll("'", "\\'")),
  ),
  escapeNonPrintable: unlessMatching(
    /[^\0-\t -~]/,
    'GlideStringUtil.escapeNonPrintable',
    ofText((text) => text.replace(/[\0-\t]/g, (mark) => CONTROL_NAMES[mark] ?? `\\u${hexOf(mark, 4)}`)),
  ),
  escapeQueryTermSeparator: ofText((text) => text.replaceAll('^', '^^')),
  getNumeric: unlessMatching(
    /\d[.,]\d|-\d/,
    'GlideStringUtil.getNumeric',
    ofText((text) => text.replace(/\D/g, '')),
  ),
  isBase64: ofText((text) => {
    const isPlain = text.length > 0 && text.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(text);
    return isPlain || (!/[^\w+/=\s-]/.test(text) && unmodelled('GlideStringUtil.isBase64'));
  }),
  isEligibleSysID: ofText((text) => isSysId(text.toLowerCase())),
  newLinesToBreaks: unlessMatching(
    /\r/,
    'GlideStringUtil.newLinesToBreaks',
    ofText((text) => text.replaceAll('\n', '<br/>')),
  ),
  normalizeWhitespace: ofText((text) => text.split(/[ \t\r\n]/).filter(Boolean).join(' ')),
  urlEncode,
  base64Encode,
  base64Decode,
});

utility('GlideXMLUtil', {
  removeInvalidChars: ofText((text) => text.replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, '')),
});

utility('XMLUtilJS', { escapeForXMLText: escaping('&<>'), unescapeForXMLText: unescaping('&<>') });

function GlideURI() {
  const parameters = new Map();
  return partial('GlideURI', {
    set(name, value) {
      if (holdsUnknown(name)) guess();
      parameters.set(textOf(name), textOf(value));
    },
    get: ofText((name) => (parameters.has(name) ? fromStored(parameters.get(name)) : unmodelled('GlideURI.get'))),
  });
}
api.GlideURI = GlideURI;
