"""Entries for the platform's helper classes, for attachments and workflows, and for outbound calls."""

from knockon.ir.expressions import Returns
from knockon.servicenow.api.entries import Basis, Effect, failing, functions_of, simulated, unknown, writing

_ATTACHMENTS = ("sys_attachment", "sys_attachment_doc")
_HIERARCHY = """
    getTables() getTableExtensions() getAllExtensions() getHierarchy() hasExtensions() isBaseClass() isSoloClass()
"""

ENTRIES = [
    *simulated(
        "JSUtil",
        """
        nil(value) notNil(value) has(value) doesNotHave(value) isEmpty(value) toBoolean(value)
        getBooleanValue(record, field) contains(list, value) type_of(value)
        escapeText(text) unescapeText(text) escapeAttr(text) unescapeAttr(text)
        """,
    ),
    *simulated("JSUtil", "logObject", Effect.SHOWS),
    *simulated(
        "ArrayUtil",
        "contains(list, value) indexOf(list, value, first?) concat(list, list) convertArray(list) ensureArray(value)",
    ),
    *(
        entry._replace(needs_a_list=True)
        for entry in simulated("ArrayUtil", "unique(list) union(list, ...) diff(list, ...) intersect(list, ...)")
    ),
    *simulated("GlideStringUtil", "nil(value) notNil(value)"),
    *functions_of(
        Basis.ARGUMENTS, Returns.BOOLEAN, simulated("GlideStringUtil", "isEligibleSysID(text) isBase64(text)")
    ),
    *functions_of(
        Basis.ARGUMENTS,
        Returns.TEXT,
        simulated(
            "GlideStringUtil",
            """
            escapeHTML(text) getHTMLValue(text) unEscapeHTML(text) unescapeHTML(text) escapeAllQuotes(text)
            escapeTicks(text) escapeNonPrintable(text) escapeQueryTermSeparator(text) dotToUnderBar(text)
            getNumeric(text) newLinesToBreaks(text) normalizeWhitespace(text) urlEncode(text) base64Encode(text)
            base64Decode(base64)
            """,
        ),
    ),
    *simulated("", "GlideXMLUtil.removeInvalidChars(text) GlideURI.get(name) GlideURI.set(name, value)"),
    *simulated("XMLUtilJS", "escapeForXMLText(text) unescapeForXMLText(text)"),
    *simulated(
        "XMLDocument2",
        """
        parseXML(xml) setEnableCDATAReporting(flag) getDocumentElement() getNode(path) getFirstNode(path)
        getNextNode(node) getNodeText(path) createElement(name) createElementWithTextValue(name, text)
        setCurrentElement(node) toString()
        """,
    ),
    *simulated(
        "XMLNode",
        """
        getNodeName getNodeValue getTextContent getFirstChild getLastChild getChildNodeIterator hasAttribute
        getAttribute setAttribute isCDATANode toString
        """,
    ),
    *simulated("AbstractAjaxProcessor", "*"),
    *simulated("", "GlideGuid.generate(seed?) j2js(value)"),
    *simulated("new", "TableUtils(table) GlideTableHierarchy(table)"),
    *simulated("TableUtils", f"{_HIERARCHY} getAbsoluteBase() tableExists()"),
    *simulated("GlideTableHierarchy", f"{_HIERARCHY} getName() getBase() getRoot()"),
    *unknown(
        "",
        """
        ArrayUtil.* JSUtil.* JSONParser.* GlideHTTPRequest.*
        XMLDocument.* XMLDocument2.* XMLNode.* XMLUtilJS.* XMLHelper.* GlideXMLDocument.* GlideXMLUtil.*
        GSLog.* GlideLog.* GlideStopWatch.* GlideCacheManager.* GlideSessionDebug.*
        GlideStringUtil.* GlideDigest.* GlideEncrypter.* GlideGuid.* GlideSecureRandomUtil.* GlideChecksum.*
        GlideCertificateEncryption.* GlideSecurityUtils.* GlideURI.* GlideURL.* GlideLocale.* GlideRegexUtil.*
        SNC.Regex.* GlideTableDescriptor.* GlideTableHierarchy.* GlideDBObjectManager.* GlideTableParentChange.get
        GlideGeoPoint.* GlideJsonPath.* GlideTextReader.* GlideDBFunctionBuilder.* GlideChoiceList.*
        GlideChoice.* GlideChoiceListGenerator.*
        """,
    ),
    *unknown("new", "GlideEvaluator GlideScopedEvaluator Workflow"),
    *unknown("", "GlideEvaluator.* GlideScopedEvaluator.* GlideController.*", Effect.EVALUATES),
    *unknown(
        "Workflow",
        """
        getContexts getRunningFlows getWorkflowFromName getVersion getVersionFromName hasWorkflow
        getEstimatedDeliveryTime
        """,
    ),
    *unknown("GlideSysAttachment", "getBytes getContent getContentBase64 getContentStream"),
    *simulated("", "GlideSysAttachment.getAttachments(table, sys_id)"),
    *simulated("new", "GlideSysAttachment()"),
    *simulated(
        "GlideSysAttachment",
        """
        write(record, name, type, content) writeBase64(record, name, type, content)
        writeContentStream(record, name, type, content) copy(table, sys_id, to_table, to_sys_id)
        deleteAttachment(sys_id)
        """,
        Effect.WRITES,
    ),
    *writing(_ATTACHMENTS, "", "GlideSysAttachment.* RESTMessageV2.saveResponseBodyAsAttachment"),
    *writing(("sys_email",), "GlideEmailOutbound", "*"),
    # An outbound call is listed and never made, so its answer is not known.
    *failing(unknown("new", "RESTMessageV2 SOAPMessageV2")),
    *failing(unknown("RESTMessageV2", "execute executeAsync"), "RESTResponseV2"),
    *failing(unknown("SOAPMessageV2", "execute executeAsync"), "SOAPResponseV2"),
    *failing(unknown("RESTResponseV2", "waitForResponse")),
    *unknown("", "RESTMessageV2.* RESTResponseV2.* SOAPMessageV2.* SOAPResponseV2.*"),
]
