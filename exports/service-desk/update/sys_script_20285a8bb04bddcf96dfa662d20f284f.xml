<?xml version="1.0" encoding="UTF-8"?>
<record_update table="sys_script">
    <sys_script action="INSERT_OR_UPDATE">
        <abort_action>false</abort_action>
        <action_delete>false</action_delete>
        <action_insert>true</action_insert>
        <action_query>false</action_query>
        <action_update>true</action_update>
        <active>true</active>
        <add_message>false</add_message>
        <advanced>false</advanced>
        <collection>incident</collection>
        <condition/>
        <description>Closed and canceled incidents are inactive.</description>
        <filter_condition table="incident">stateIN7,8^EQ<item endquery="false" field="state" goto="false" newquery="false" operator="IN" or="false" value="7,8"/>
            <item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
        </filter_condition>
        <message/>
        <name>Deactivate closed incidents</name>
        <order>900</order>
        <role_conditions/>
        <script/>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>20285a8bb04bddcf96dfa662d20f284f</sys_id>
        <sys_name>Deactivate closed incidents</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template>active=false^EQ</template>
        <when>before</when>
    </sys_script>
</record_update>
