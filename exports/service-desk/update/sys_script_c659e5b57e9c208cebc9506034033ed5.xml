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
        <condition>previous.state == 3</condition>
        <description>An incident put on hold again is escalated.</description>
        <filter_condition table="incident">stateCHANGESTO3^EQ<item endquery="false" field="state" goto="false" newquery="false" operator="CHANGESTO" or="false" value="3"/>
            <item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
        </filter_condition>
        <message/>
        <name>Escalate repeated holds</name>
        <order>400</order>
        <role_conditions/>
        <script/>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>c659e5b57e9c208cebc9506034033ed5</sys_id>
        <sys_name>Escalate repeated holds</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template>escalation=1^EQ</template>
        <when>before</when>
    </sys_script>
</record_update>
