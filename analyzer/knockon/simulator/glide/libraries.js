// What script includes are built with, and outbound calls, which are listed and never made.

api.Class = {
  create: () =>
    function (...args) {
      this.initialize?.(...args);
    },
};

Object.extendsObject = (parent, members) => {
  if (isUnknown(parent)) return Object.setPrototypeOf({ initialize: nothing, ...members }, parent);
  return Object.assign(Object.create(parent.prototype), members);
};
Object.extend = Object.assign;
Object.clone = (object) => ({ ...object });

api.AbstractAjaxProcessor = api.Class.create();
api.AbstractAjaxProcessor.prototype.getParameter = () => undefined;

utility('GlideGuid', { generate: () => api.gs.generateGUID() });
utility('GlideProperties', { get: api.gs.getProperty });

function outboundMessage(protocol) {
  return function (...names) {
    const request = { method: '', target: names.map(textOf).join(' ') };
    // Headers are left out, since they hold credentials.
    const content = new Map();
    const parameter = (name, value) => void content.set(textOf(name), textOf(value));
    const send = () => {
      const detail = [...content].map((pair) => pair.join(' ')).sort().join(', ');
      host('effect', 'outbound', [protocol, request.method, request.target].filter(Boolean).join(' '), detail);
      host('gap', `makes a ${protocol} call, whose answer is not known`);
      return unknown();
    };
    const modelled = {
      setEndpoint: (address) => void (request.target = textOf(address)),
      setHttpMethod: (method) => void (request.method = textOf(method).toUpperCase()),
      setRequestBody: (body) => parameter('body', body),
      setQueryParameter: parameter,
      setStringParameter: parameter,
      setStringParameterNoEscape: parameter,
      execute: send,
      executeAsync: send,
    };
    const member = (_, key) => (key in modelled || typeof key === 'symbol' ? modelled[key] : unknown());
    return new Proxy(modelled, { get: member });
  };
}
api.sn_ws = partial('sn_ws', { RESTMessageV2: outboundMessage('REST'), SOAPMessageV2: outboundMessage('SOAP') });
api.RESTMessage = api.sn_ws.RESTMessageV2;
api.SOAPMessage = api.sn_ws.SOAPMessageV2;
