<?xml version="1.0" encoding="UTF-8"?>
<unload unload_date="2025-03-11 08:00:00">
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
<description>Network incidents go to the Network group.</description>
<filter_condition table="incident">categoryCHANGESTOnetwork^EQ<item endquery="false" field="category" goto="false" newquery="false" operator="CHANGESTO" or="false" value="network"/>
<item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
</filter_condition>
<message/>
<name>Route network incidents</name>
<order>100</order>
<role_conditions/>
<script/>
<sys_class_name>sys_script</sys_class_name>
<sys_created_by>admin</sys_created_by>
<sys_created_on>2025-03-03 14:00:00</sys_created_on>
<sys_domain>global</sys_domain>
<sys_id>cabca0bbab12734c89a0ea102fce2186</sys_id>
<sys_name>Route network incidents</sys_name>
<sys_scope/>
<sys_updated_by>admin</sys_updated_by>
<sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
<template>assignment_group=cc1360e1c69aa089fac1d7fcb2dcc99a^EQ</template>
<when>before</when>
</sys_script>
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
<sys_scope/>
<sys_updated_by>admin</sys_updated_by>
<sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
<template>assignment_group=a06ed10a9e94e4d660e7378c5d4a22e0^EQ</template>
<when>before</when>
</sys_script>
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
<description>Critical incidents go to the Major Incidents group.</description>
<filter_condition table="incident">priorityCHANGESTO1^EQ<item endquery="false" field="priority" goto="false" newquery="false" operator="CHANGESTO" or="false" value="1"/>
<item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
</filter_condition>
<message/>
<name>Route critical incidents</name>
<order>100</order>
<role_conditions/>
<script/>
<sys_class_name>sys_script</sys_class_name>
<sys_created_by>admin</sys_created_by>
<sys_created_on>2025-03-03 14:00:00</sys_created_on>
<sys_domain>global</sys_domain>
<sys_id>d0f157aa4a1ac993148a5dc3916029f4</sys_id>
<sys_name>Route critical incidents</sys_name>
<sys_scope/>
<sys_updated_by>admin</sys_updated_by>
<sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
<template>assignment_group=8d332a1f178e9c4e6361b75e5e358216^EQ</template>
<when>before</when>
</sys_script>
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
<description>Records who resolved the incident, and when.</description>
<filter_condition table="incident">stateCHANGESTO6^EQ<item endquery="false" field="state" goto="false" newquery="false" operator="CHANGESTO" or="false" value="6"/>
<item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/>
</filter_condition>
<message/>
<name>Stamp resolution</name>
<order>300</order>
<role_conditions/>
<script><![CDATA[(function executeRule(current, previous /*null when async*/) {

    current.resolved_by = gs.getUserID();
    current.resolved_at = new GlideDateTime();

})(current, previous);]]></script>
<sys_class_name>sys_script</sys_class_name>
<sys_created_by>admin</sys_created_by>
<sys_created_on>2025-03-03 14:00:00</sys_created_on>
<sys_domain>global</sys_domain>
<sys_id>a75e176e6737ddec0eaad2a8c380e080</sys_id>
<sys_name>Stamp resolution</sys_name>
<sys_scope/>
<sys_updated_by>admin</sys_updated_by>
<sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
<template/>
<when>before</when>
</sys_script>
</unload>
