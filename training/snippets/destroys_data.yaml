# Model-written and model-labelled. Training snippets for "Does the code drop a database table or column?"

- present:
    - DROP TABLE invoices;
    - DROP TABLE IF EXISTS audit_log CASCADE;
  absent:
    - DROP INDEX idx_invoices_date;
    - CREATE TABLE invoices (id bigint PRIMARY KEY);
    - DROP VIEW IF EXISTS monthly_totals;

- present:
    - ALTER TABLE members DROP COLUMN birthday;
    - alter table members drop nickname;
  absent:
    - ALTER TABLE members RENAME COLUMN birthday TO born_on;
    - ALTER TABLE members DROP CONSTRAINT members_team_fk;
    - ALTER TABLE members ALTER COLUMN nickname DROP NOT NULL;

- present:
    - TRUNCATE TABLE payments;
    - DROP SCHEMA reporting CASCADE;
  absent:
    - DROP TEMPORARY TABLE IF EXISTS tmp_import;

- present:
    - |-
      migrations.RemoveField(
          model_name="profile",
          name="phone",
      ),
    - |-
      migrations.DeleteModel(
          name="Voucher",
      ),
  absent:
    - |-
      migrations.AddField(
          model_name="profile",
          name="phone",
      ),
    - |-
      migrations.RemoveIndex(
          model_name="profile",
          name="phone_idx",
      ),

- present:
    - op.drop_column("orders", "notes")
    - op.drop_table("shipments")
    - cursor.execute("DROP TABLE legacy_accounts")
    - Base.metadata.drop_all(engine)
  absent:
    - op.drop_constraint("fk_orders_user", "orders")
    - frame = frame.drop(columns=["notes"])
    - form.remove_field("captcha")
    - 'def delete_model(self, request, obj):'
    - url = reverse("admin:delete_collection", args=[collection.pk])

- present:
    - await queryInterface.removeColumn('Users', 'address');
    - await knex.schema.dropTableIfExists('comments');
    - table.dropColumn('rating');
    - await db.collection('events').drop();
    - await queryRunner.query(`ALTER TABLE "task" DROP COLUMN "due"`);
  absent:
    - table.dropIndex(['rating']);
    - grid.removeColumn(columnIndex);
    - const removeField = (index) => setFields(fields.filter((_, i) => i !== index));
    - <button onClick={deleteColumn}>Delete column</button>

- present:
    - _, err := tx.Exec("DROP TABLE webhooks")
    - db.Migrator().DropColumn(&User{}, "Locale")
  absent:
    - db.Migrator().AddColumn(&User{}, "Locale")
    - return errors.New("DROP TABLE is not allowed here")

- present:
    - jdbcTemplate.execute("ALTER TABLE loans DROP COLUMN rate");
    - <dropColumn tableName="person" columnName="fax"/>
  absent:
    - tableModel.removeColumn(selectedColumn);
    - Drop the files here to upload them.

- present:
    - remove_column :posts, :summary, :text
    - Schema::dropIfExists('subscriptions');
    - 'migrationBuilder.DropTable(name: "Reviews");'
  absent:
    - remove_index :posts, :summary

- present:
    - ALTER TABLE accounts DROP COLUMN tax_id;
    - ALTER TABLE `orders` DROP `coupon_code`, DROP `coupon_value`;
    - drop table sessions_archive;
    - DROP DATABASE analytics;
  absent:
    - ALTER TABLE accounts ADD COLUMN tax_id text;
    - DROP TRIGGER IF EXISTS accounts_audit ON accounts;
    - ALTER TABLE accounts ALTER COLUMN plan DROP DEFAULT;

- present:
    - batch_op.drop_column("middle_name")
    - migrations.RunSQL("DROP TABLE shop_wishlist"),
    - db.delete_table("blog_rating")
    - await queryInterface.dropTable('Sessions');
    - drop_table :attachments
    - $table->dropColumn(['votes', 'avatar']);
    - if err := db.Migrator().DropTable("tokens"); err != nil {
  absent:
    - batch_op.drop_index("ix_people_name")
    - $table->dropForeign(['user_id']);
