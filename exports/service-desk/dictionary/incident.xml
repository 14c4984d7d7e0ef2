<?xml version="1.0" encoding="UTF-8"?>
<database>
    <element extends="task" label="Incident" name="incident" type="collection">
        <element default="false" label="Major" max_length="40" name="u_major" type="boolean"/>
        <element label="First assigned" max_length="40" name="u_first_assigned" type="glide_date_time"/>
    </element>
</database>
