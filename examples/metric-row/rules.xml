<?xml version="1.0" encoding="UTF-8"?>
<unload unload_date="2025-03-04 08:00:00">
<sys_script action="INSERT_OR_UPDATE">
  <sys_id>5e0c1a7d93b24f6c8a10d2e4f6a80001</sys_id>
  <name>Resolve the problem's incidents</name>
  <collection>problem</collection>
  <when>after</when>
  <order>100</order>
  <active>true</active>
  <action_update>true</action_update>
  <filter_condition>stateCHANGESTO106^EQ</filter_condition>
  <script><![CDATA[(function executeRule(current, previous) {
    var incident = new GlideRecord('incident');
    incident.addQuery('problem_id', current.sys_id);
    incident.query();
    while (incident.next()) {
        incident.state = 6;
        incident.update();
    }
})(current, previous);]]></script>
</sys_script>
<sys_script action="INSERT_OR_UPDATE">
  <sys_id>5e0c1a7d93b24f6c8a10d2e4f6a80002</sys_id>
  <name>Measure time in state</name>
  <collection>incident</collection>
  <when>async_always</when>
  <order>100</order>
  <active>true</active>
  <action_update>true</action_update>
  <filter_condition>stateVALCHANGES^EQ</filter_condition>
  <script><![CDATA[(function executeRule(current, previous) {
    var metric = new GlideRecord('metric_instance');
    metric.initialize();
    metric.setValue('table', 'incident');
    metric.setValue('id', current.sys_id);
    metric.setValue('field', 'state');
    metric.setValue('value', current.state);
    metric.insert();
})(current, previous);]]></script>
</sys_script>
</unload>
