"""Flow Designer's own sys_ids, which are the same on every instance, and its spellings of each input."""

from collections.abc import Mapping

# They serve where an export carries no labels. The steps of a custom action come after the actions that they match.
_KINDS = {
    "Update Record": "f9d01dd2c31332002841b63b12d3aea1 baf174c8c3c232002841b63b12d3aee4 "
    "b51f683667003200553fafb49585ef3f",
    "Create Record": "2de05916c31332002841b63b12d3aee1 02f0b88cc3c632002841b63b12d3aeff "
    "9cbaa0f267003200553fafb49585ef69",
    "Delete Record": "c3e09916c31332002841b63b12d3aedf b67821c1c723220061f553c6f09763c2",
    "Look Up Record": "9d09f99587003300663ca1bb36cb0ba3 bf0256c10b30030085c083eb37673ac0 "
    "dc9c26043b23220057a4a2e334efc447",
    "Look Up Records": "43400a1587003300663ca1bb36cb0b4b ca07ee090b30030085c083eb37673afc "
    "48526b2dc32a32002841b63b12d3ae72",
    "Update Multiple Records": "9daf2a72c75100105312134c95c26073 a3dfc066c7dd00105312134c95c26014",
    "Delete Multiple Records": "8c6b7466c71100105312134c95c2602a",
    "Create or Update Record": "ab575ae253b3230034c6ddeeff7b12f1 8f5c107a53a3230034c6ddeeff7b129d",
    "Ask For Approval": "f8f2e9920b10030085c083eb37673abd bae0a1120b10030085c083eb37673a92 "
    "a4eb47900b22320085c083eb37673acc",
    "Wait For Condition": "89ce8a4187120010663ca1bb36cb0be3 4c9234ca0b18030085c083eb37673aaa",
    "Create Task": "2b3a6335531003003bf1d9109ec58759 07973e960b233200cbd9e240e0ea604e",
    "Create Catalog Task": "af51fd0e73141300612c273ffff6a785",
    "Get Catalog Variables": "330ba3abc31013002841b63b12d3aee8",
    "Fire Event": "80a30edeff30311077a95dac793bf19b 092bb996ff30311077a95dac793bf166",
    "Send Email": "c1806bf4a70323008299b39f087901cb 4c5f36a37f0b32005f58108c3ffa9126",
    "Send Notification": "0d8dd9f10f11101051218e8ebc767e27 5d31f8f37f1322004d145212bdfa9145",
    "Send SMS": "027499be7333001099792f163cf6a7a7 f760b5c2737c001086592f163cf6a758",
    "Get Attachments on Record": "082e70db0f4273003788001ea8767e02",
    "Delete Attachment": "bdc2a0170f973300dfd3694e68767e47",
    "Copy Attachment": "30fe6cdb0f973300dfd3694e68767e5a",
    "Move Attachment": "7159823353cc10103a33ddeeff7b1216",
    "Log": "5bc1bcc6531003003bf1d9109ec587d4 a03fea9bc712220061f553c6f09763b1",
    "SLA Percentage Timer": "a1a50c4573873300d70877186bf6a762",
    "Script": "106afb6647032200b4fad7527c9a71e7",
    "If": "af4e1945c3e232002841b63b12d3ae3e",
    "Else If": "666e5545c3e232002841b63b12d3ae99",
    "Else": "1f781bf3c32232002841b63b12d3aee6",
    "End": "d176605ea76103004f27b0d2187901c7",
    "For Each": "098e1dc5c3e232002841b63b12d3ae33",
    "Do the following until": "eaeb040687210300e6c2c88fc0e3ec89",
    "Exit Loop": "7444b31c37063110ac85cdd734924bff",
    "Skip Iteration": "48de1b5837063110ac85cdd734924b15",
    "Try": "07223332de022010ec58424b73829721",
    "Catch": "35d60003e6022010a5e40cdd1254dd21",
    "Do the following in parallel": "5d31e5dedfe50300b61ecae83df26326",
    "Parallel branch": "a1168de173311300b61e66476bf6a7d0",
    "Make a decision": "578e90270b2313009002cab937673a7d",
    "Decision": "b1f542d673331300612c273ffff6a7c7",
    "Go back to": "59ea75fd77502110b2b4ddd9cf5a99ef",
    "Wait for a duration of time": "fdb2541473031300b61e66476bf6a70e",
    "Set Flow Variables": "4f787d1e0f9b0010ecf0cc52ff767ea0",
    "Append to Flow Variables": "4784e82683031210d266f953d22bc0fd",
    "Assign Subflow Outputs": "df4e1945c3e232002841b63b12d3ae3e",
}
# Other labels of one kind of step, and Fluent's names for it, in lower case and without spaces.
_KIND_SYNONYMS = {
    "dothefollowinguntil": "dothefollowing dountil",
    "end": "endflow",
    "try": "trycatch topleveltry",
    "catch": "toplevelcatch",
    "dothefollowinginparallel": "doinparallel",
    "parallelbranch": "parallelblock",
    "waitforadurationoftime": "waitforaduration",
    "sendemail": "email",
    "sendnotification": "notification",
    "sendsms": "sms",
}
# Later sys_ids win: a step can keep a stale value under the variable of an older definition.
_INPUTS = {
    "table": "1dda12e0c31322002841b63b12d3aea8 cf1e1980c32222002841b63b12d3aea0 cfca92e0c31322002841b63b12d3ae00 "
    "1fd27c8cc3c632002841b63b12d3aeb9 b5d01916c31332002841b63b12d3aec9 0352fc8cc3c632002841b63b12d3ae12 "
    "61e05916c31332002841b63b12d3aee4 79305e810b30030085c083eb37673a85 b70256c10b30030085c083eb37673ac3 "
    "3807ee090b30030085c083eb37673a08 8a07ee090b30030085c083eb37673aff d2d2a9920b10030085c083eb37673aa0 "
    "bcf2e9920b10030085c083eb37673acc 8f400a1587003300663ca1bb36cb0b4b f0fb68f267003200553fafb49585efa0 "
    "9b6832d60b233200cbd9e240e0ea601c 3930d57267003200553fafb49585efc5 ab19a9c1c723220061f553c6f0976383 "
    "f9cc66043b23220057a4a2e334efc42f 4d19bb21c36a32002841b63b12d3aeef c530d466c7dd00105312134c95c26066 "
    "693c70a6c71100105312134c95c26011 a44ccb900b22320085c083eb37673ab4 72b2bcca0b18030085c083eb37673a0b "
    "728c907a53a3230034c6ddeeff7b12e9 020ebd5aff30311077a95dac793bf1ea",
    "condition": "bb9adea0c31322002841b63b12d3ae67 707dd180c32222002841b63b12d3aecb 66aadea0c31322002841b63b12d3aebf "
    "9a5f5105c32632002841b63b12d3ae46 8f400a1587003300663ca1bb36cb0b50 0cfca6043b23220057a4a2e334efc43b "
    "95f8bb21c36a32002841b63b12d3ae0c 66401866c7dd00105312134c95c2607e a34cb0a6c71100105312134c95c260a3 "
    "7de2fcca0b18030085c083eb37673aed",
    "values": "e7d270ccc3c632002841b63b12d3ae8b 02d01916c31332002841b63b12d3aeee 7751fd0e73141300612c273ffff6a7ac "
    "e78d203667003200553fafb49585ef63 2a7872d60b233200cbd9e240e0ea601e fcbf6c3667003200553fafb49585ef2e "
    "a5505866c7dd00105312134c95c26065 5eac547a53a3230034c6ddeeff7b12c7",
    "record": "aab0ddb267003200553fafb49585ef30 995a2105c723220061f553c6f0976301 982c8b900b22320085c083eb37673a7c "
    "c5d2fcca0b18030085c083eb37673a1c a3ad395aff30311077a95dac793bf12e",
    "max_results": "4f400a1587003300663ca1bb36cb0b61 0677f8e053200300f5bf435723dc34e3",
    "order_by": "a6da115587003300663ca1bb36cb0bc0 2df79dd187003300663ca1bb36cb0b33 168d8069c7ee00105312134c95c260a7 "
    "79fb8029c7ee00105312134c95c26042",
    "sort_type": "c62b915587003300663ca1bb36cb0bd2 6a88151587003300663ca1bb36cb0b14 71ad0469c7ee00105312134c95c26027 "
    "a85c8429c7ee00105312134c95c26033",
    "if_several": "3b9387923b23220057a4a2e334efc4e4",
    "dont_fail": "b019356673110010d70877186bf6a780 e2214bd6c72a40105312134c95c2600c 76207652c72a40105312134c95c26083",
    "set_workflow": "8a6154a6c7dd00105312134c95c26019 156c34a6c71100105312134c95c26068",
    "set_autosysfields": "0f7194a6c7dd00105312134c95c26028",
    "wait": "a498b2d60b233200cbd9e240e0ea6004",
    "event_name": "599cf11aff30311077a95dac793bf1d2",
    "parm1": "077ef59aff30311077a95dac793bf1ba",
    "parm2": "17be7d9aff30311077a95dac793bf18f",
    "to": "40cf3ae37f0b32005f58108c3ffa91f3",
    "cc": "33c003277f0b32005f58108c3ffa91e8",
    "bcc": "e8f043277f0b32005f58108c3ffa91d1",
    "subject": "5d806bf4a70323008299b39f087901ec 4d0183277f0b32005f58108c3ffa9197",
    "trigger_strategy": "c19523d8c31932002841b63b12d3aea1 2b9def50c31132002841b63b12d3ae5b",
    "approval_field": "1ed2a9920b10030085c083eb37673ab7 01f2e9920b10030085c083eb37673ad8 "
    "db521c5567323200c4098c7942415a67",
    "approval_conditions": "745c0f900b22320085c083eb37673a79",
    "approval_reason": "30a496c67f3012108e688c90ac8665a0",
    "journal_field": "f7b3d09567323200c4098c7942415a65",
    "due_date": "d3dac4860b333200c438ee6537673a5a",
    "timeout_flag": "bc93428187120010663ca1bb36cb0b83",
    "timeout_duration": "1fac6063876100102fa5a1bb36cb0bac",
    "timeout_schedule": "ae1d6463876100102fa5a1bb36cb0b56",
    "script": "71aa7f6647032200b4fad7527c9a719b",
    "required_run_time": "74315b04b3201300176b051a16a8dc2b",
    "answer": "70ef385873002300612c273ffff6a764",
    "decision_table": "a9a0bc2b0b2313009002cab937673ac6",
}
# The spellings of one input: in v2 and Fluent, in the steps of a custom action, and as the label of a v1 variable.
SPELLINGS = {
    "table": "table_name task_table create_record_table_name lookup_table_name ah_table_name",
    "condition": "conditions",
    "values": "fields field_values ah_fields create_record_field_values update_record_field_values",
    "trigger_strategy": "run_trigger",
    "order_by": "sort_column",
    "max_results": "limit",
    "if_several": "if_multiple_records_are_found_action if_multiple_records_are_found multiple_records_found",
    "dont_fail": "__snc_dont_fail_on_error _snc_dont_fail_on_error dont_fail_flow_on_error don't_fail_on_error",
    "set_workflow": "run_business_rules_and_workflow",
    "set_autosysfields": "update_system_fields",
    "wait": "ah_wait",
    "short_description": "ah_short_description",
    "requested_item": "ah_requested_item",
    "event_name": "event",
    "approval_conditions": "rules",
    "timeout_flag": "enable_timeout",
    "timeout_duration": "duration",
    "timeout_schedule": "schedule",
    "to": "ah_to",
    "cc": "ah_cc",
    "bcc": "ah_bcc",
    "subject": "ah_subject",
}


def _inverted(table: Mapping[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in table.items() for word in words.split()}


LABEL_OF, KIND_SPELLED, INPUT_OF, INPUT_SPELLED = map(_inverted, (_KINDS, _KIND_SYNONYMS, _INPUTS, SPELLINGS))
INPUT_RANK = {variable: rank for rank, variable in enumerate(INPUT_OF)}
LABEL_OF_KIND = {label.lower().replace(" ", ""): label for label in _KINDS}
