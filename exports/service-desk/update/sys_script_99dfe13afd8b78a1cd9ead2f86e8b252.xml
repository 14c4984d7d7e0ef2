<?xml version="1.0" encoding="UTF-8"?>
<record_update table="sys_script">
    <sys_script action="INSERT_OR_UPDATE">
        <abort_action>false</abort_action>
        <action_delete>false</action_delete>
        <action_insert>false</action_insert>
        <action_query>false</action_query>
        <action_update>true</action_update>
        <active>true</active>
        <add_message>false</add_message>
        <advanced>true</advanced>
        <collection>u_loan</collection>
        <condition/>
        <description>A returned asset goes back into stock.</description>
        <filter_condition table="u_loan">u_stateCHANGESTOreturned^EQ<item endquery="false" field="u_state" goto="false" newquery="false" operator="CHANGESTO" or="false" value="returned"/>
            <item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
        </filter_condition>
        <message/>
        <name>Take the asset back</name>
        <order>100</order>
        <role_conditions/>
        <script><![CDATA[(function executeRule(current, previous /*null when async*/) {

    new DeskLoans().move(current.getValue('u_asset'), '', 6);

})(current, previous);]]></script>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>99dfe13afd8b78a1cd9ead2f86e8b252</sys_id>
        <sys_name>Take the asset back</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template/>
        <when>after</when>
    </sys_script>
</record_update>
