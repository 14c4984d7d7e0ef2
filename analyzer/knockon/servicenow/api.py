"""What is known of the platform's APIs that no engine models in full.

A call is named by its class and method, without `global.` or `sn_ws.`: `RESTMessageV2.execute`.
"""

import re

from knockon.ir.expressions import Returns


def _names(listed: str, owner: str = "") -> frozenset[str]:
    return frozenset(f"{owner}.{name}" if owner else name for name in listed.split())


# No method of these changes a record, and nor does any method of what they return, but for `SAVING_METHODS`.
READ_ONLY_CLASSES = _names(
    """
    AbstractAjaxProcessor ArrayUtil console Error EvalError RangeError ReferenceError SyntaxError TypeError URIError
    JSON JSONParser JSUtil j2js Map Math Number Set String Array.from
    RESTMessageV2 RESTResponseV2 SOAPMessageV2 SOAPResponseV2 GlideHTTPRequest
    XMLDocument XMLDocument2 XMLHelper GlideXMLDocument GlideXMLUtil
    GSLog GlideLog GlideStopWatch GlideCacheManager GlideSessionDebug
    GlideStringUtil GlideDigest GlideEncrypter GlideGuid GlideSecureRandomUtil GlideCertificateEncryption GlideChecksum
    GlideURI GlideURL GlideLocale GlideRegexUtil SNC.Regex
    GlideTableDescriptor GlideTableHierarchy GlideDBObjectManager GlideElementDescriptor GlideTableParentChange.get
    GlideChoiceList GlideChoice GlideChoiceListGenerator GlideScriptRecordUtil
    GlideFilter GlideQueryString GlideQueryBreadcrumbs GlideSchedule DurationCalculator
    GlideSession GlideUser GlideTransaction GlideSecurityManager GlideSecurityUtils GlideMobileExtensions
    GlideElementVariable GlideUtil.isDeveloperInstance GlideUtil.isProductionInstance
    g_scratchpad g_request g_response action RP
    Packages.java.lang.String Packages.java.lang.StringBuffer Packages.java.lang.StringBuilder
    Packages.java.lang.Integer Packages.java.lang.Long Packages.java.lang.Math Packages.java.util Packages.java.text
    Packages.java.net.URLDecoder Packages.java.net.URLEncoder
    """
)

READ_ONLY_CALLS = (
    _names(
        """
        addErrorMessage addInfoMessage addMessage addWarningMessage flushMessages getErrorMessages getInfoMessages
        debug error info log logError logWarning print trace warn warning isDebugging sleep cacheFlush invalidateCache
        setRedirect setRedirectURL setReturn getUrlOnStack action
        generateGUID tableExists fieldExists getDisplayColumn getDisplayValueFor getMaxSchemaNameLength
        getUserDisplayName getUserNameByUserID getImpersonatingUserID getImpersonatingUserName getPreference
        getSessionID getSessionToken isLoggedIn isMobile isPaused hasRoleInGroup hasRightsTo getNodeName
        getCallerScopeName getCurrentApplicationId getCurrentApplicationName getCurrentApplicationScope
        isCurrentApplicationCustom isCurrentApplicationInGlobalScope getTimeZoneName getSysTimeZone
        getDateFormat getDateTimeFormat getTimeFormat getMessageS getMessageLang getEscapedProperty
        getXMLText getXMLNodeList getNodeValue xmlToJSON getCssCacheVersionString calDateDiff getDurationDate
        getNewAppScopeCompanyPrefix generateURL publish
        """,
        "gs",
    )
    | _names(
        """
        canCreate canDelete canRead canWrite getAttribute getBooleanAttribute getClassDisplayValue getDisplayName getED
        getEncodedQuery getEscapedDisplayValue getFields getElements getLabel getPlural getLink getLastErrorMessage
        getLocation getRelatedLists getRelatedTables hasAttachments isForeignTable isView isMetadata isWorkflow
        isInSelectedScope isInGlobalScope isEncodedQueryValid isValidEncodedQuery isReadonly
        setCategory setNoCount setQueryReferences setDisplayFields enableSessionLanguageJoin toString hasOwnProperty
        addExtraField orderByAggregate getTotal getCount close
        """,
        "GlideRecord",
    )
    | _names(
        """
        canCreate canRead canWrite getAttribute getBooleanAttribute hasAttribute getBaseTableName getTableName getED
        getChoices getLabel getReferenceTable getRefRecordClassName getJournalEntry getDecryptedValue getDependent
        getDependentTable getDisplayValueLang getEscapedValue getHTMLValue getXHTMLValue getXMLValue getFieldStyle
        getStyle getError setError hasRightsTo getDurationValue getByFormat getGlobalDisplayValue getQuestion
        getCurrencyCode getCurrencyDisplayValue getCurrencyString getCurrencyValue getReferenceCurrencyCode
        getReferenceDisplayValue getReferenceValue getSessionCurrencyCode getSessionDisplayValue getSessionValue
        getElements getNumericValue getUniqueValue getRecordClassName getVariableNames getVariableValue
        """,
        "GlideElement",
    )
    | _names(
        """
        GlidePluginManager.isActive GlidePluginManager.isRegistered GlidePluginManager.isUpgradeSystemBusy
        pm.isActive pm.isRegistered pm.isZboot GlideProperties.getBoolean GlideProperties.getInt
        GlideSysAttachment.getBytes GlideSysAttachment.getContent GlideSysAttachment.getContentBase64
        GlideSysAttachment.getContentStream GlideSysAttachment.getAttachments GlideImpersonate.isImpersonating
        GlidePropertiesDB.get GlideApplicationProperty.getValue getNextObjNumber getNextObjNumberPadded
        GlideRecordUtil.getGR GlideRecordUtil.getCIGR GlideRecordUtil.getFields GlideRecordUtil.getTables
        TableUtils.getTables TableUtils.getTableExtensions TableUtils.getAllExtensions TableUtils.getAbsoluteBase
        TableUtils.getHierarchy TableUtils.hasExtensions TableUtils.isBaseClass TableUtils.isSoloClass
        TableUtils.tableExists
        Workflow.getContexts Workflow.getRunningFlows Workflow.getWorkflowFromName Workflow.getVersion
        Workflow.getVersionFromName Workflow.hasWorkflow Workflow.getEstimatedDeliveryTime
        """
    )
)

LOG_CALLS = _names("debug error info log logError logWarning print warn", "gs")

# Constructing one changes nothing, though some of its methods do.
HARMLESS_CONSTRUCTORS = _names(
    """
    Workflow GlideSysAttachment GlidePluginManager TableUtils GlideImpersonate GlideRecordUtil GlideScopedEvaluator
    GlideEvaluator
    """
)

_ATTACHMENTS = ("sys_attachment", "sys_attachment_doc")
# Calls that are gaps, but whose writes have a known limit.
WRITES_AT_MOST: dict[str, tuple[str, ...]] = {
    "GlideSysAttachment": _ATTACHMENTS,
    "gs.setProperty": ("sys_properties",),
    "GlideProperties.set": ("sys_properties",),
    "GlideUser.savePreference": ("sys_user_preference",),
    "GlideUser.savePreferences": ("sys_user_preference",),
    "GlideUser.setPreference": ("sys_user_preference",),
    "RESTMessageV2.saveResponseBodyAsAttachment": _ATTACHMENTS,
    "GlideEmailOutbound": ("sys_email",),
    "GlideImpersonate": (),
    "GlideSession.impersonate": (),
    "GlideRecord.addHaving": (),
    "GlideRecord.addTrend": (),
    "GlideRecord.addFunction": (),
}

# The class of a call's result, where its methods have names of their own.
RESULT_CLASSES = {
    "RESTMessageV2.execute": "RESTResponseV2",
    "RESTMessageV2.executeAsync": "RESTResponseV2",
    "SOAPMessageV2.execute": "SOAPResponseV2",
    "SOAPMessageV2.executeAsync": "SOAPResponseV2",
}
MAY_THROW = frozenset(RESULT_CLASSES) | {"RESTMessageV2", "SOAPMessageV2", "RESTResponseV2.waitForResponse"}

# Whatever object they are called on.
SAVING_METHODS = _names(
    """
    insert update deleteRecord deleteMultiple updateMultiple insertWithReferences updateWithReferences insertOrUpdate
    save
    """
)
_ASSIGNING_METHODS = _names(
    """
    setValue setDisplayValue addValue setDateNumericValue setJournalEntry applyEncodedQuery setNewGuid setNewGuidValue
    initialize newRecord setAbortAction setWorkflow
    """
)
MOVING_METHODS = _names("next _next query addQuery addEncodedQuery get")
READING_METHODS = MOVING_METHODS | _names(
    """
    getValue getUniqueValue getDisplayValue getTableName getRecordClassName getElement getRefRecord getRowCount hasNext
    isValid isValidRecord isValidField isNewRecord getLabel getName getED nil changes changesTo changesFrom
    getNumericValue getAggregate hasOwnProperty size canRead canWrite canCreate canDelete
    """
)

# Fields whose members are catalog or workflow variables, which lie in other tables.
VARIABLE_POOLS = _names("variables variable_pool vars")
# Read-only classes that keep what they are given.
CONTAINERS = _names("Map Set")
EVALUATORS = _names("eval Function GlideEvaluator GlideScopedEvaluator GlideController")
TRANSPARENT_SCOPES = _names("sn_ws")
MODELLED_CLASSES = _names("Array Object Date GlideRecord GlideDateTime GlideDate GlideDuration")

PURE_FUNCTIONS = {
    **dict.fromkeys(
        _names("pow sqrt log log10 exp trunc sign sin cos tan asin acos atan atan2", "Math"), Returns.NUMBER
    ),
    **dict.fromkeys(_names("isFinite Number.isInteger Number.isNaN Number.isFinite"), Returns.BOOLEAN),
    **dict.fromkeys(_names("Date.parse Date.UTC"), Returns.NUMBER),
    **dict.fromkeys(
        _names(
            """
            JSON.stringify JSON.encode String.fromCharCode encodeURI encodeURIComponent decodeURI decodeURIComponent
            escape unescape gs.base64Encode gs.base64Decode gs.urlEncode gs.urlDecode GlideStringUtil.escapeHTML
            GlideStringUtil.base64Encode GlideStringUtil.base64Decode
            """
        ),
        Returns.TEXT,
    ),
}

# Fixed for a user's session, so two rules that ask get the same answer.
SESSION_FACTS = {
    **dict.fromkeys(
        _names("GlideUser.isMemberOf gs.isLoggedIn gs.isMobile GlidePluginManager.isActive pm.isActive"),
        Returns.BOOLEAN,
    ),
    **dict.fromkeys(_names("GlideUser.getDisplayName GlideUser.getFullName gs.getUserDisplayName"), Returns.TEXT),
    **dict.fromkeys(_names("getCompanyID getDepartmentID getManagerID getEmail", "GlideUser"), Returns.ANY),
}

_PERIODS = """
    Week Month Quarter Year LastWeek LastMonth LastQuarter LastYear NextWeek NextMonth NextQuarter NextYear
    ThisWeek ThisMonth ThisQuarter ThisYear CurrentHour CurrentMinute LastHour LastMinute Last2Hours
    Last15Minutes Last30Minutes Last45Minutes Last7Days Last30Days Last60Days Last90Days Last120Days
    Last3Months Last6Months Last9Months Last12Months Last2Quarters Next2Quarters Last2Years OneYearAgo
"""
# Each gives a date-time that depends on the clock and on its arguments alone.
CLOCK_FUNCTIONS = _names(
    " ".join(f"{bound}Of{period}" for bound in ("beginning", "end") for period in _PERIODS.split())
    + """
    minutesAgoStart minutesAgoEnd hoursAgoStart hoursAgoEnd monthsAgo monthsAgoStart monthsAgoEnd quartersAgo
    quartersAgoStart quartersAgoEnd yearsAgo yesterday lastWeek daysAgoLocal datePart
    """,
    "gs",
)

_LANGUAGE = _names(
    """
    Array Boolean Class Date Object RegExp Symbol Promise parseFloat parseInt isNaN require gs global Packages SNC
    __knockon
    """
)
_CATALOGUED = (*READ_ONLY_CLASSES, *READ_ONLY_CALLS, *HARMLESS_CONSTRUCTORS, *EVALUATORS, *PURE_FUNCTIONS)
_GLOBALS = _LANGUAGE | {name.partition(".")[0] for name in _CATALOGUED}
_SCOPE_NAME = re.compile(r"(x|sn)_\w+")


def is_global(name: str) -> bool:
    """Whether the platform itself defines this name."""
    return name in _GLOBALS


def is_scope_name(name: str) -> bool:
    return _SCOPE_NAME.fullmatch(name) is not None


def is_class_or_scope_name(name: str) -> bool:
    """Whether it is spelled as a script include or an application is: `Pricing`, `hr_Utils`, `x_acme_shop`."""
    return is_scope_name(name) or any(word[:1].isupper() for word in name.split("_"))


def is_platform(call: str) -> bool:
    return is_global(call.partition(".")[0]) or call.startswith(("Glide", "sn_fd."))


def is_read_only(call: str) -> bool:
    """Whether the call is known to change no record."""
    steps = call.split(".")
    if steps[-1] in SAVING_METHODS or call in WRITES_AT_MOST:
        return False
    if steps[-1] in _ASSIGNING_METHODS and steps[0].startswith(("GlideRecord", "GlideElement")):
        # What these classes give can be a live field, as with `getFields()`.
        return False
    prefixes = (".".join(steps[:count]) for count in range(1, len(steps) + 1))
    return any(prefix in READ_ONLY_CLASSES or prefix in READ_ONLY_CALLS for prefix in prefixes)
