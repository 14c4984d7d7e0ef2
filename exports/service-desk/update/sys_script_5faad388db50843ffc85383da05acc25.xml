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
        <description>Hardware incidents go to the Hardware group, unless critical.</description>
        <filter_condition table="incident">categoryCHANGESTOhardware^priority!=1^EQ<item endquery="false" field="category" goto="false" newquery="false" operator="CHANGESTO" or="false" value="hardware"/>
            <item endquery="false" field="priority" goto="false" newquery="false" operator="!=" or="false" value="1"/>
            <item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
        </filter_condition>
        <message/>
        <name>Route hardware incidents</name>
        <order>100</order>
        <role_conditions/>
        <script/>
        <sys_class_name>sys_script</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_domain>global</sys_domain>
        <sys_id>5faad388db50843ffc85383da05acc25</sys_id>
        <sys_name>Route hardware incidents</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <template>assignment_group=a06ed10a9e94e4d660e7378c5d4a22e0^EQ</template>
        <when>before</when>
    </sys_script>
</record_update>
