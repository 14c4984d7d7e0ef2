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
        <description>The workshop sees the service desk's notes.</description>
        <filter_condition table="incident">work_notesVALCHANGES^EQ<item endquery="false" field="work_notes" goto="false" newquery="false" operator="VALCHANGES" or="false" value=""/>
            <item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
        </filter_condition>
        <message/>
        <name>Copy work notes to repairs</name>
        <order>200</order>
        <role_conditions/>
        <script><![CDATA[(function executeRule(current, previous /*null when async*/) {

    var repair = new GlideRecord('u_repair');
    repair.addQuery('u_incident', current.sys_id);
    repair.query();
    while (repair.next()) {
        repair.u_work_notes = 'From the service desk: ' + current.work_notes;
        repair.update();
    }

})(current, previous);]]></script>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>dae96d343ee70698b7e40342607f31e7</sys_id>
        <sys_name>Copy work notes to repairs</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template/>
        <when>after</when>
    </sys_script>
</record_update>
