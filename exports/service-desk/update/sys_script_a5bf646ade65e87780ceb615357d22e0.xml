<?xml version="1.0" encoding="UTF-8"?>
<record_update table="sys_script">
    <sys_script action="INSERT_OR_UPDATE">
        <abort_action>false</abort_action>
        <action_delete>false</action_delete>
        <action_insert>true</action_insert>
        <action_query>false</action_query>
        <action_update>false</action_update>
        <active>true</active>
        <add_message>false</add_message>
        <advanced>true</advanced>
        <collection>u_loan</collection>
        <condition/>
        <description>Refuses a loan of an asset that is not on the shelf.</description>
        <filter_condition/>
        <message/>
        <name>Lend only assets in stock</name>
        <order>100</order>
        <role_conditions/>
        <script><![CDATA[(function executeRule(current, previous /*null when async*/) {

    if (!new DeskLoans().isAvailable(current.getValue('u_asset'))) {
        gs.addErrorMessage('That asset is not in stock.');
        current.setAbortAction(true);
    }

})(current, previous);]]></script>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>a5bf646ade65e87780ceb615357d22e0</sys_id>
        <sys_name>Lend only assets in stock</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template/>
        <when>before</when>
    </sys_script>
</record_update>
