<?xml version="1.0" encoding="UTF-8"?>
<database>
    <element label="Equipment loan" name="u_loan" type="collection">
        <element display="true" label="Item" max_length="80" name="u_item" type="string"/>
        <element label="Borrower" max_length="32" name="u_borrower" reference="sys_user" type="reference"/>
        <element label="Value" max_length="40" name="u_value" type="integer"/>
        <element label="Leaves the country" max_length="40" name="u_abroad" type="boolean"/>
        <element label="Status" max_length="40" name="u_status" type="string"/>
    </element>
</database>
