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
        <collection>alm_asset</collection>
        <condition/>
        <description>An asset sent to maintenance gets a repair.</description>
        <filter_condition table="alm_asset">install_statusCHANGESTO3^EQ<item endquery="false" field="install_status" goto="false" newquery="false" operator="CHANGESTO" or="false" value="3"/>
            <item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
        </filter_condition>
        <message/>
        <name>Open a repair</name>
        <order>100</order>
        <role_conditions/>
        <script><![CDATA[(function executeRule(current, previous /*null when async*/) {

    var repair = new GlideRecord('u_repair');
    repair.initialize();
    repair.u_asset = current.sys_id;
    repair.insert();

})(current, previous);]]></script>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>94c9b56655001a944ef3c946d6e0252b</sys_id>
        <sys_name>Open a repair</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template/>
        <when>after</when>
    </sys_script>
</record_update>
