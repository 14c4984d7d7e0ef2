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
        <collection>incident</collection>
        <condition/>
        <description>Notes when someone first took the incident.</description>
        <filter_condition table="incident">assigned_toVALCHANGES^assigned_toISNOTEMPTY^u_first_assignedISEMPTY^EQ<item endquery="false" field="assigned_to" goto="false" newquery="false" operator="VALCHANGES" or="false" value=""/>
            <item endquery="false" field="assigned_to" goto="false" newquery="false" operator="ISNOTEMPTY" or="false" value=""/>
            <item endquery="false" field="u_first_assigned" goto="false" newquery="false" operator="ISEMPTY" or="false" value=""/>
            <item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
        </filter_condition>
        <message/>
        <name>Record first assignment</name>
        <order>100</order>
        <role_conditions/>
        <script><![CDATA[(function executeRule(current, previous /*null when async*/) {

    current.u_first_assigned = new GlideDateTime();

})(current, previous);]]></script>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>4f4f7226c9c6aef1724ceeed7564057c</sys_id>
        <sys_name>Record first assignment</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template/>
        <when>after</when>
    </sys_script>
</record_update>
